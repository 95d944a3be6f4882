#include <thread>

#include "allocation_counter.hpp"
#include "common/devices.hpp"
#include "common/toolkit.hpp"

namespace ptxrt::test {
namespace {

class Launch : public OnBothDevices {
 protected:
  static std::string refusal(const Function& kernel, const LaunchConfig& config) {
    return thrown_by<LaunchError>([&] { kernel.launch(config); }).what();
  }
};
PTXRT_ON_BOTH_DEVICES(Launch);

TEST_P(Launch, EachLimitHasItsOwnMessage) {
  const auto k = load_ptx(".visible .entry k() { ret; }").function("k");
  EXPECT_EQ(refusal(k, {.grid = 0}), "k: grid.x is 0, but it must be at least 1");
  EXPECT_EQ(refusal(k, {.block = {1, -3}}), "k: block.y is -3, but it must be at least 1");
  EXPECT_EQ(refusal(k, {.grid = (std::size_t{1} << 32U) + 1}),
            "k: grid.x is 4294967297, but the device allows at most 2147483647");
  EXPECT_EQ(refusal(k, {.grid = {1, 70000}}),
            "k: grid.y is 70000, but the device allows at most 65535\n"
            "  put the long side on grid.x, which goes up to 2147483647");
  EXPECT_EQ(refusal(k, {.block = {1, 1, 65}}),
            "k: block.z is 65, but the device allows at most 64");
  EXPECT_EQ(refusal(k, {.block = {64, 32}}),
            "k: the block is 64 x 32 x 1 = 2048 threads, but the device allows at most 1024");
  k.launch({.grid = {1, 65535}});
  k.launch({.block = {16, 1, 64}});
  gpu().synchronize();
}

TEST_P(Launch, TheKernelsOwnBoundsAreChecked) {
  const auto module = load_ptx(
      ".visible .entry most() .maxntid 128 { ret; }\n.visible .entry exactly() .reqntid 32, 2 { "
      "ret; }");
  EXPECT_THAT(refusal(module.function("most"), {.block = 129}),
              HasSubstr("compiled for at most 128"));
  EXPECT_THAT(refusal(module.function("exactly"), {.block = 64}), HasSubstr("requires 32 x 2 x 1"));
  module.function("most").launch({.block = {64, 2}});
  module.function("exactly").launch({.block = {32, 2}});
  gpu().synchronize();
}

constexpr const char* uses_shared = R"(
  extern "C" __global__ void k(int bytes, int* out) {
    __shared__ volatile char fixed[1024];
    extern __shared__ volatile char dynamic[];
    fixed[bytes % 1024] = 2;
    dynamic[0] = 3;
    dynamic[bytes - 1] = 7;
    *out = fixed[bytes % 1024] * dynamic[0] * dynamic[bytes - 1];
  })";

TEST_P(Launch, SharedMemoryIsOptedIntoUpToTheDevicesCeiling) {
  const auto kernel = load_cuda(uses_shared).function("k");
  const std::size_t most = gpu().device().limits().shared_bytes_opt_in - 1024;
  // 48 KiB is already too much without opting in, because the static part counts too.
  for (const std::size_t bytes : {std::size_t{48} * 1024, most, std::size_t{64}, most}) {
    const auto out = gpu().zeros<int>(1);
    kernel.launch({.shared_bytes = bytes}, bytes, out);
    EXPECT_THAT(out.download(), ElementsAre(42)) << bytes;
  }
  for (const std::size_t bytes : {most + 1, ~std::size_t{0}}) {
    EXPECT_THAT(message_of([&] { kernel.launch({.shared_bytes = bytes}, 1, nullptr); }),
                AllOf(HasSubstr("and 1024 of static"),
                      HasSubstr("ask for at most " + std::to_string(most))));
  }
}

TEST_P(Launch, ThreadsThatNeedDifferentAmountsOfSharedMemoryDoNotDisturbEachOther) {
  const auto module = load_cuda(uses_shared);
  const auto out = gpu().zeros<int>(8);
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < out.size(); ++i) {
      threads.emplace_back([&, i] {
        for (std::size_t bytes = 48000 + 1000 * i; bytes < 60000; bytes += 500) {
          module.function("k").launch({.shared_bytes = bytes}, bytes, out.subview(i));
        }
      });
    }
  }
  EXPECT_THAT(out.download(), testing::Each(42));
}

TEST_P(Launch, AFaultIsThrownByTheNextWaitAndCleanUpIsQuiet) {
  in_new_process([this] {
    std::string logged;
    set_log_sink([&](LogLevel, std::string_view message) { logged += message; });
    {
      const auto buffer = gpu().zeros<int>(1);
      load_cuda("__global__ void k(int* p) { *p = 1; }").function("k").launch({}, nullptr);
      const auto error = thrown_by<DriverError>([&] { return buffer.download(); });
      EXPECT_EQ(error.kind(), ErrorKind::fault);
      EXPECT_EQ(driver_error_name(error.code()), "CUDA_ERROR_ILLEGAL_ADDRESS");
    }
    set_log_sink({});
    EXPECT_EQ(logged, "");
  });
}

using LaunchOnGpu = OnGpu;

TEST_F(LaunchOnGpu, TooManyRegistersForTheBlockShowsTheSumAndTheFix) {
  const Image image = compile({.text = register_hungry}).image;
  const auto values = gpu().zeros<float>(100);
  const auto greedy = gpu().load(image).function("hungry");
  ASSERT_GT(greedy.resources().registers, 64);
  EXPECT_THAT(message_of([&] { greedy.launch({.block = 1024}, values); }),
              AllOf(HasSubstr("registers, but a block has 65536"),
                    HasSubstr("use at most " + std::to_string(greedy.max_threads_per_block())),
                    HasSubstr(".threads_per_block = 1024")));

  const auto capped =
      gpu().load(image, {.threads_per_block = 1024, .force_compile = true}).function("hungry");
  EXPECT_GT(capped.resources().spill_bytes, 0);
  capped.launch({.block = 1024}, values);
  gpu().synchronize();
}

TEST_F(LaunchOnGpu, AllocatesNothing) {
  const auto kernel = load_cuda(uses_shared).function("k");
  const auto out = gpu().zeros<int>(1);
  const auto stream = gpu().create_stream();
  const ArgumentList list(64, out);
  const std::size_t before = bench::allocation_count();
  kernel.launch({.shared_bytes = 64, .stream = stream}, 64, out);
  kernel.launch({.shared_bytes = 60000}, list);
  EXPECT_EQ(bench::allocation_count(), before);
}

}  // namespace
}  // namespace ptxrt::test
