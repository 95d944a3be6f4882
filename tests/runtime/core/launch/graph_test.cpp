#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

class Graphs : public OnBothDevices {
 protected:
  [[nodiscard]] Function step() const {
    return load_cuda(
               "__global__ void step(int* p, int times, int plus) { p[blockIdx.x] = p[blockIdx.x] "
               "* times + plus; }")
        .function("step");
  }
};
PTXRT_ON_BOTH_DEVICES(Graphs);

TEST_P(Graphs, RunNothingUntilLaunchedAndKeepWhatTheyUse) {
  const auto out = gpu().zeros<int>(1);
  const Graph graph = gpu().capture([&] {
    const auto scratch = gpu().upload(std::array{1});
    const auto pooled = gpu().allocate_async<int>(1);
    static_cast<void>(gpu().zeros<int>(100));
    step().launch({}, scratch, 2, 1);
    pooled.copy_from(scratch);
    step().launch({.stream = gpu().default_stream()}, pooled, 10, 0);
    out.copy_from(pooled);
  });
  const auto reuser = gpu().upload(std::array{1000});
  EXPECT_THAT(out.download(), ElementsAre(0));
  graph.launch();
  EXPECT_THAT(out.download(), ElementsAre(30));
  graph.launch(gpu().create_stream());
  EXPECT_THAT(out.download(), ElementsAre(70));
  EXPECT_EQ(graph.kernel_count(), 2);
}

constexpr const char* indirect_kernels = R"(
  struct Source { int index; const int* values; };
  __global__ void from_pointer(int* out, const int* values) { *out = *values; }
  __global__ void from_struct(int* out, Source source) { *out = source.values[source.index]; }
  __global__ void from_table(int* out, const int* const* table) { *out = *table[0] + *table[1]; })";

struct IndexedSource {
  int index;
  const int* values;
};

/// What the graph writes to `out`, after new buffers have had the chance to take freed memory.
int replayed(const Context& context, const Graph& graph, const View<int>& out) {
  context.synchronize();
  std::vector<Buffer<int>> reusers(4);
  for (auto& buffer : reusers) buffer = context.upload(std::array{-1, -1, -1, -1});
  graph.launch();
  return out.download()[0];
}

TEST_P(Graphs, KeepBuffersWhoseAddressesStandInArguments) {
  const Module module = load_cuda(indirect_kernels);
  const auto out = gpu().zeros<int>(1);
  const auto values = [&] { return gpu().upload(std::array{1, 2, 3}); };
  const Graph by_pointer =
      gpu().capture([&] { module.function("from_pointer").launch({}, out, values().data() + 1); });
  EXPECT_EQ(replayed(gpu(), by_pointer, out), 2);

  const Graph by_struct = gpu().capture([&] {
    module.function("from_struct").launch({}, out, IndexedSource{2, values().data()});
  });
  EXPECT_EQ(replayed(gpu(), by_struct, out), 3);
  by_struct.set_arguments(0, out, IndexedSource{0, values().data()});
  EXPECT_EQ(replayed(gpu(), by_struct, out), 1);
}

TEST_P(Graphs, KeepWhatAnArgumentIsSaidToHold) {
  const Function kernel = load_cuda(indirect_kernels).function("from_table");
  const auto out = gpu().zeros<int>(1);
  for (const bool as_vector : {false, true}) {
    const Graph graph = gpu().capture([&] {
      const std::vector<View<int>> terms{gpu().upload(std::array{30}), gpu().upload(std::array{4})};
      const auto table = gpu().upload(std::array{terms[0].data(), terms[1].data()});
      if (as_vector) {
        kernel.launch({}, out, holding(table, terms));
      } else {
        kernel.launch({}, out, holding(table, terms[0], terms[1]));
      }
    });
    EXPECT_EQ(replayed(gpu(), graph, out), 34);
  }

  const auto foreign = Context(Device::emulator({.arch = 75})).zeros<int>(1);
  EXPECT_THAT(message_of([&] { kernel.launch({}, out, holding(nullptr, out, foreign)); }),
              HasSubstr("memory of a context on emulator (sm_75)"));
}

TEST_P(Graphs, KeepThePinnedBuffersThatTheyCopy) {
  const auto out = gpu().zeros<int>(1);
  const Graph graph = gpu().capture([&] {
    const auto pinned = gpu().allocate_pinned<int>(1);
    pinned[0] = 5;
    out.upload_async(pinned);
  });
  gpu().synchronize();
  const auto reuser = gpu().allocate_pinned<int>(1);
  reuser[0] = -1;
  EXPECT_EQ(replayed(gpu(), graph, out), 5);
}

TEST_P(Graphs, TakeNewArgumentsAndShapesWithTheUsualChecks) {
  const auto first = gpu().zeros<int>(2);
  const auto second = gpu().zeros<int>(2);
  const Function kernel = step();
  const Graph graph = gpu().capture([&](const Stream& stream) {
    kernel.launch({.stream = stream}, first, 1, 1);
    kernel.launch({.stream = stream}, first, 10, 0);
  });
  graph.launch();
  graph.set_arguments(0, first, 1, 2);
  graph.update(1, {.grid = 2}, second, 1, 7);
  graph.launch();
  EXPECT_THAT(first.download(), ElementsAre(12, 0));
  EXPECT_THAT(second.download(), ElementsAre(7, 7));
  EXPECT_EQ(graph.config(1).grid, Dim3(2));

  EXPECT_THAT(message_of([&] { graph.set_arguments(0, first, 1.0, 2); }),
              HasSubstr("argument 2 is an 8-byte double"));
  EXPECT_THAT(message_of([&] { graph.update(0, {.block = 2000}, first, 1, 2); }),
              HasSubstr("at most 1024"));
  EXPECT_THAT(message_of([&] { graph.set_arguments(2, first, 1, 2); }),
              HasSubstr("no kernel 2 in a graph of 2"));
}

TEST_P(Graphs, ForkAndJoinThroughEvents) {
  const auto out = gpu().upload(std::array{1, 1});
  const Function kernel = step();
  const Stream side = gpu().create_stream({.non_blocking = true, .priority = 1});
  const Event event = gpu().create_event({.timing = false});
  const auto capture = [&](bool joins) {
    return gpu().capture([&](const Stream& stream) {
      kernel.launch({.grid = 2}, out, 2, 0);
      event.record(stream);
      side.wait(event);
      kernel.launch({.stream = side}, out.subview(1), 1, 5);
      event.record(side);
      if (joins) stream.wait(event);
    });
  };
  capture(true).launch();
  EXPECT_THAT(out.download(), ElementsAre(2, 7));
  EXPECT_THAT(message_of([&] { return capture(false); }), HasSubstr("must wait for each stream"));
}

TEST_P(Graphs, WhatCannotBeCapturedIsRefusedAndLeavesTheContextWorking) {
  const auto out = gpu().zeros<int>(1);
  const Function kernel = step();
  const Stream other = gpu().create_stream();
  const auto refusal = [&](const std::function<void()>& enqueue) {
    return message_of([&] { return gpu().capture(enqueue); });
  };
  EXPECT_THAT(refusal([&] { static_cast<void>(out.download()); }),
              HasSubstr("download would run at once"));
  EXPECT_THAT(refusal([&] { kernel.launch({.stream = other}, out, 1, 1); }),
              HasSubstr("step would run at once"));
  EXPECT_THAT(refusal([&] { out.upload(std::array{7}); }), HasSubstr("cannot wait"));
  EXPECT_THAT(refusal([&] { gpu().synchronize(); }), HasSubstr("cannot wait"));
  EXPECT_THAT(refusal([&] { static_cast<void>(gpu().capture([] {})); }), HasSubstr("already"));
  kernel.launch({}, out, 1, 4);
  EXPECT_THAT(out.download(), ElementsAre(4));
}

}  // namespace
}  // namespace ptxrt::test
