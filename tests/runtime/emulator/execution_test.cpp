// Whole kernels: threads, divergence, barriers and faults.
#include <numeric>

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

class Execution : public OnBothDevices {
 protected:
  [[nodiscard]] std::vector<int> run(const std::string& body, const LaunchConfig& config,
                                     std::size_t count) const {
    const auto out = gpu().zeros<int>(count);
    load_cuda("__global__ void k(int* out) { const int t = threadIdx.x;\n" + body + "}")
        .function("k")
        .launch(config, out);
    return out.download();
  }

  static std::vector<int> each(std::size_t count, const std::function<int(int)>& value) {
    std::vector<int> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = value(static_cast<int>(i));
    return values;
  }
};
PTXRT_ON_BOTH_DEVICES(Execution);

TEST_P(Execution, EveryThreadOfAThreeDimensionalLaunchRunsOnce) {
  const auto out = run(R"(
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const int i = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + t;
    out[i] += i + 1;)",
                       {.grid = {2, 3, 4}, .block = {5, 3, 7}}, 2520);
  EXPECT_EQ(out, each(2520, [](int i) { return i + 1; }));
}

TEST_P(Execution, LanesLoopForDifferentTimes) {
  const auto out = run("for (int n = t + 1; n != 1; ++out[t]) n = n % 2 ? 3 * n + 1 : n / 2;",
                       {.block = 40}, 40);
  EXPECT_EQ(out, each(40, [](int i) {
              int steps = 0;
              for (int n = i + 1; n != 1; ++steps) n = n % 2 != 0 ? 3 * n + 1 : n / 2;
              return steps;
            }));
}

TEST_P(Execution, BarriersOrderSharedMemoryAndIgnoreThreadsThatLeft) {
  const auto out = run(R"(
    __shared__ int sums[100];
    if (t >= 100) return;
    sums[t] = t + blockIdx.x;
    for (int step = 1; step < 100; step *= 2) {
      __syncthreads();
      const int before = t >= step ? sums[t - step] : 0;
      __syncthreads();
      sums[t] += before;
    }
    out[blockIdx.x * 100 + t] = sums[t];)",
                       {.grid = 2, .block = 160}, 200);
  EXPECT_EQ(out, each(200, [](int i) { return (i % 100 + 1) * (i % 100 + 2 * (i / 100)) / 2; }));
}

TEST_P(Execution, EachThreadHasItsOwnLocalMemory) {
  const auto out =
      run("volatile int own[9]; for (int i = 0; i < 9; ++i) own[i] = i * t; out[t] = own[t % 9];",
          {.block = 50}, 50);
  EXPECT_EQ(out, each(50, [](int i) { return i % 9 * i; }));
}

TEST_P(Execution, LanesExchangeValues) {
  EXPECT_EQ(run("out[t] = __shfl_xor_sync(~0u, t, 5);", {.block = 64}, 64),
            each(64, [](int i) { return i ^ 5; }));
  EXPECT_EQ(run("out[t] = __shfl_up_sync(~0u, t, 2, 8);", {.block = 32}, 32),
            each(32, [](int i) { return i % 8 < 2 ? i : i - 2; }));
  EXPECT_EQ(run("out[t] = __shfl_down_sync(~0u, t, 3, 16);", {.block = 32}, 32),
            each(32, [](int i) { return i % 16 > 12 ? i : i + 3; }));
  EXPECT_EQ(run("out[t] = __shfl_sync(~0u, t, 1, 4);", {.block = 32}, 32),
            each(32, [](int i) { return i / 4 * 4 + 1; }));
  EXPECT_EQ(run("if (t < 8) out[t] = __ballot_sync(0xFF, t % 3 == 0) + 256 * __all_sync(0xFF, t < "
                "7) + 512 * __any_sync(0xFF, t == 7);",
                {.block = 32}, 8),
            std::vector(8, 0b1001001 + 512));
}

class EmulatorFaults : public OnEmulator {
 protected:
  [[nodiscard]] std::string fault(const std::string& body) const {
    const Context context(Device::emulator({.arch = 87}));
    const auto buffer = context.zeros<int>(10);
    const Source source{.text = "__global__ void k(int* p) { const int t = threadIdx.x;\n" + body +
                                "}"};
    context.load(source).function("k").launch({.grid = 2, .block = 64}, buffer);
    const auto error = thrown_by([&] { context.synchronize(); });
    EXPECT_EQ(error.kind(), ErrorKind::fault);
    EXPECT_EQ(thrown_by([&] { return buffer.download(); }).kind(), ErrorKind::fault);
    return error.what();
  }
};

TEST_F(EmulatorFaults, NameTheKernelBlockThreadAndLine) {
  EXPECT_THAT(fault("if (blockIdx.x == 1) p[t] = 1;"),
              AllOf(HasSubstr("k, block (1, 0, 0), thread (10, 0, 0), PTX line "),
                    HasSubstr("at offset 40 of an allocation of 40 bytes")));
  EXPECT_THAT(fault("__shared__ volatile int s[8]; s[t] = 1;"),
              HasSubstr("offset 32 of shared memory, which has 32"));
  EXPECT_THAT(fault("*(int*)((char*)p + t + 2) = 1;"), HasSubstr("not aligned"));
  EXPECT_THAT(fault("__trap();"), HasSubstr("trapped"));
}

TEST_F(EmulatorFaults, IncludeBarriersThatCannotComplete) {
  EXPECT_THAT(fault(R"(if (t < 32) asm volatile("bar.sync 1;"); else __syncthreads();)"),
              HasSubstr("neither can complete"));
  EXPECT_THAT(fault("if (t % 2) __syncwarp(); else __syncthreads();"), HasSubstr("never arrive"));
}

TEST_F(EmulatorFaults, WhatItCannotRunIsRefusedByNameAndLineForThatKernelAlone) {
  const Module module = load_ptx(
      ".entry fine() { ret; }\n"
      ".entry rounds() { .reg .f32 x;\n add.rz.f32 x, x, x; }\n"
      ".entry sleeps() {\n nanosleep.u32 5; }");
  module.function("fine").launch({});
  const auto error = thrown_by([&] { return module.function("rounds"); });
  EXPECT_EQ(error.kind(), ErrorKind::unsupported);
  EXPECT_THAT(error.what(), HasSubstr("does not support add.rz.f32 (PTX line 6)"));
  EXPECT_THAT(message_of([&] { return module.function("sleeps"); }),
              HasSubstr("nanosleep.u32 (PTX line 8)"));
}

}  // namespace
}  // namespace ptxrt::test
