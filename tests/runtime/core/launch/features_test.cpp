// Stream priorities, memory pools, 2D copies, record lists, and Hopper's launch attributes and TMA.
#include <numeric>

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

using Features = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Features);

TEST_P(Features, PrioritiesAreGrantedUpToTheDevicesHighest) {
  EXPECT_EQ(gpu().create_stream().priority(), 0);
  EXPECT_EQ(gpu().create_stream({.priority = 1}).priority(), 1);
  EXPECT_THAT(gpu().create_stream({.priority = 100}).priority(),
              AllOf(testing::Ge(1), testing::Lt(100)));
  EXPECT_THAT(message_of([&] { return gpu().create_stream({.priority = -1}); }),
              HasSubstr("a higher number is more urgent"));
}

TEST_P(Features, StreamOrderedMemoryLastsUntilItsWorkIsDone) {
  const Function fill =
      load_cuda("__global__ void k(volatile int* p, int n) { *p = 0; while (n--) *p = *p + 1; }")
          .function("k");
  const auto out = gpu().zeros<int>(3);
  for (int i = 0; i < 3; ++i) {
    const Stream stream = gpu().create_stream();
    const auto scratch = gpu().allocate_async<int>(1, stream);
    fill.launch({.stream = stream}, scratch, 1000 * i);
    out.subview(i, 1).copy_from(scratch, stream);
  }
  EXPECT_THAT(out.download(), ElementsAre(0, 1000, 2000));
  EXPECT_EQ(thrown_by([&] { return gpu().allocate_async<char>(std::size_t{1} << 50U); }).kind(),
            ErrorKind::out_of_memory);
}

TEST_P(Features, CopiesTakePartOfAMatrix) {
  std::vector<int> host(12);
  std::iota(host.begin(), host.end(), 0);
  const auto packed = gpu().zeros<int>(4);
  const auto wide = gpu().zeros<int>(6);
  packed.upload_2d_async(std::span(host).subspan(5), {.rows = 2, .columns = 2, .source_pitch = 4});
  wide.subview(1).copy_2d_from(packed, {.rows = 2, .columns = 2, .destination_pitch = 3});
  EXPECT_THAT(wide.download(), ElementsAre(0, 5, 6, 0, 9, 10));
  wide.subview(2).download_2d_async(
      host, {.rows = 2, .columns = 1, .source_pitch = 3, .destination_pitch = 11});
  gpu().synchronize();
  EXPECT_THAT(host, ElementsAre(6, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10));

  EXPECT_THAT(message_of([&] {
                wide.copy_2d_from(packed, {2, 2, 3});
              }),
              HasSubstr("do not fit in the source's 4 elements"));
  EXPECT_THAT(message_of([&] {
                wide.copy_2d_from(packed, {2, 2, 2, 1});
              }),
              HasSubstr("destination's pitch is 1"));
}

TEST_P(Features, ARecordListKeepsWhatFitsAndCountsTheRest) {
  struct Note {
    int thread;
    float square;
  };
  const Function kernel = load_cuda(R"(
    #include <ptxrt/record_writer.hpp>
    struct Note { int thread; float square; };
    __global__ void k(ptxrt::RecordWriter<Note> notes) {
      const int i = threadIdx.x;
      if (i % 10 == 0) notes.append({i, float(i * i)});
    })")
                              .function("k");
  const RecordList<Note> notes(gpu(), 4);
  kernel.launch({.block = 100}, notes.writer());
  const auto [values, dropped] = notes.download();
  EXPECT_EQ(values.size(), 4);
  EXPECT_EQ(dropped, 6);
  for (const Note& note : values) EXPECT_EQ(note.square, note.thread * note.thread);

  notes.clear();
  kernel.launch({.block = 11}, notes.writer());
  EXPECT_EQ(notes.download().values.size(), 2);
  EXPECT_EQ(notes.download().dropped, 0);
}

TEST_P(Features, SeveralDevicesWorkSideBySide) {
  const Source source{.text = "__global__ void k(int* p) { *p = __CUDA_ARCH__ / 10; }"};
  const std::array contexts{gpu(), Context(Device::emulator({.arch = 75})),
                            Context(Device::emulator({.arch = 86}))};
  std::vector<Buffer<int>> outs;
  for (const Context& context : contexts) {
    context.load(source).function("k").launch({}, outs.emplace_back(context.zeros<int>(1)));
  }
  for (std::size_t i = 0; i < outs.size(); ++i)
    EXPECT_THAT(outs[i].download(), ElementsAre(contexts.at(i).device().arch().number));
}

class HopperOnGpu : public OnGpu {
 protected:
  void SetUp() override {
    OnGpu::SetUp();
    if (!IsSkipped() && !HasFailure() && !gpu().device().has(Feature::clusters))
      GTEST_SKIP() << "needs sm_90";
  }
};

TEST_F(HopperOnGpu, ClustersRunTogether) {
  const Function kernel = load_cuda(R"(__global__ void k(int* p) {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(p[blockIdx.x]));
  })")
                              .function("k");
  const auto ranks = gpu().zeros<int>(16);
  kernel.launch({.grid = 6, .cluster = 3}, ranks);
  EXPECT_THAT(ranks.subview(0, 6).download(), ElementsAre(0, 1, 2, 0, 1, 2));
  gpu().capture([&] { kernel.launch({.grid = 16, .cluster = 16}, ranks); }).launch();
  EXPECT_EQ(ranks.download().back(), 15);
  EXPECT_GE(kernel.max_resident_blocks({.block = 1024, .cluster = 2}),
            gpu().device().properties().sm_count);
  EXPECT_THAT(message_of([&] { kernel.launch({.grid = 5, .cluster = 2}, ranks); }),
              HasSubstr("not a whole number of clusters"));
  EXPECT_THAT(message_of([&] { kernel.launch({.grid = 32, .cluster = 32}, ranks); }),
              HasSubstr("1 to 16 blocks"));
}

TEST_F(HopperOnGpu, ACooperativeGridSynchronises) {
  const Function kernel = load_cuda(R"(
    #include <cooperative_groups.h>
    __global__ void k(int* count, int* seen) {
      atomicAdd(count, 1);
      cooperative_groups::this_grid().sync();
      atomicMin(seen, *count);
    })")
                              .function("k");
  LaunchConfig config{.block = 256, .cooperative = true};
  config.grid = kernel.max_resident_blocks(config);
  const auto numbers = gpu().upload(std::array{0, 1 << 30});
  kernel.launch(config, numbers, numbers.subview(1));
  EXPECT_THAT(numbers.download(), testing::Each(config.grid.x * 256));
  ++config.grid.x;
  EXPECT_THAT(message_of([&] { kernel.launch(config, numbers, numbers); }),
              HasSubstr("the device holds only"));
}

TEST_F(HopperOnGpu, AProgrammaticLaunchStartsBeforeItsPredecessorEnds) {
  const Module module = load_cuda(R"(
    __global__ void early(volatile int* p) {
      asm volatile("griddepcontrol.launch_dependents;");
      for (int tries = 0; tries < 200000 && p[0] == 0; ++tries) {}
      p[1] = 10 + p[0];
    }
    __global__ void late(volatile int* p) {
      p[0] = 1;
      asm volatile("griddepcontrol.wait;" ::: "memory");
      p[2] = p[1];
    })");
  for (const bool programmatic : {false, true}) {
    const auto flags = gpu().zeros<int>(3);
    const Graph both = gpu().capture([&] {
      module.function("early").launch({}, flags);
      module.function("late").launch({.programmatic = programmatic}, flags);
    });
    both.launch();
    EXPECT_EQ(flags.download().back(), programmatic ? 11 : 10);
  }
}

TEST_F(HopperOnGpu, ATensorMapDescribesATmaCopy) {
  const Function kernel = load_cuda(R"(
    struct alignas(64) Map { char bytes[128]; };
    __global__ void k(const __grid_constant__ Map map, int* out) {
      __shared__ alignas(128) int box[8];
      __shared__ unsigned long long arrived;
      const unsigned to = __cvta_generic_to_shared(box), at = __cvta_generic_to_shared(&arrived);
      asm volatile("{ .reg .pred done; mbarrier.init.shared.b64 [%1], 1; fence.proxy.async;"
          "mbarrier.arrive.expect_tx.shared.b64 _, [%1], 32;"
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
          " [%0], [%2, {4, 1}], [%1];"
          "again: mbarrier.try_wait.parity.shared.b64 done, [%1], 0; @!done bra again; }"
          :: "r"(to), "r"(at), "l"(&map) : "memory");
      for (int i = 0; i < 8; ++i) out[i] = box[i];
    })")
                              .function("k");
  std::vector<int> values(22);
  std::iota(values.begin(), values.end(), 0);
  const auto matrix = gpu().upload(values);
  const auto out = gpu().zeros<int>(8);
  kernel.launch({}, make_tensor_map(matrix, {.extents = {6, 3}, .box = {4, 2}, .pitches = {8}}),
                out);
  EXPECT_THAT(out.download(), ElementsAre(12, 13, 0, 0, 20, 21, 0, 0));

  const auto refusal = [&](const TensorLayout& layout) {
    return message_of([&] { return make_tensor_map(matrix, layout); });
  };
  EXPECT_THAT(refusal({.extents = {6, 3}, .box = {4, 2}}), HasSubstr("steps by 24 bytes"));
  EXPECT_THAT(refusal({.extents = {8, 3}, .box = {4, 2}}), HasSubstr("beyond the view's 22"));
  EXPECT_THAT(refusal({.extents = {8, 2}, .box = {4}}), HasSubstr("box[1] is 0"));
  EXPECT_THAT(refusal({.extents = {8}, .box = {16}, .swizzle = Swizzle::bytes_32}),
              HasSubstr("more than the swizzle's 32"));
}

}  // namespace
}  // namespace ptxrt::test
