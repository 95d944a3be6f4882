// Whole kernels: threads, divergence, barriers and calls.
#include <cfenv>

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

TEST_P(Execution, TheActiveMaskHasTheLanesThatTookTheBranch) {
  EXPECT_EQ(run("if (t % 4 == 1) out[t / 4] = __activemask();", {.block = 12}, 3),
            std::vector(3, 0x222));
}

TEST_P(Execution, ALaneWaitsForALaterOneOfItsWarp) {
  const auto out = run(R"(
    volatile int* turn = out;
    while (*turn != 63 - t) {}
    out[1 + t] = atomicAdd(out + 65, 1);
    __threadfence();
    *turn = 64 - t;)",
                       {.block = 64}, 66);
  EXPECT_EQ(out, each(66, [](int i) { return i == 0 || i == 65 ? 64 : 64 - i; }));
}

TEST_P(Execution, ABlockWaitsForAnEarlierOne) {
  const auto out = run(R"(
    volatile int* sums = out;
    const int b = blockIdx.x;
    int sum = 1;
    while (b > 0 && (sum = sums[b - 1]) == 0) {}
    sums[b] = sum + b;)",
                       {.grid = 3000}, 3000);
  EXPECT_EQ(out, each(3000, [](int i) { return 1 + i * (i + 1) / 2; }));
}

TEST_P(Execution, BranchesByIndex) {
  const auto out = gpu().zeros<int>(5);
  load_ptx(R"(.entry k(.param .u64 out) {
      .reg .u32 t, i, v; .reg .u64 p;
      mov.u32 t, %tid.x; rem.u32 i, t, 3;
      cases: .branchtargets zero, one, two;
      brx.idx i, cases;
      two: mov.u32 v, 30; bra end;
      zero: mov.u32 v, 10; bra end;
      one: mov.u32 v, 20;
      end: ld.param.u64 p, [out]; mad.wide.u32 p, t, 4, p; st.u32 [p], v; })")
      .function("k")
      .launch({.block = 5}, out);
  EXPECT_THAT(out.download(), ElementsAre(10, 20, 30, 10, 20));
}

TEST_P(Execution, AddsHalvesAtomically) {
  const auto out = run(R"(
    asm volatile("red.add.noftz.f16x2 [%0], %1;" :: "l"(out), "r"(0x3C000001));
    asm volatile("red.add.noftz.f16 [%0 + 6], %1;" :: "l"(out), "h"(short(0x4000)));)",
                       {.block = 8}, 2);
  EXPECT_THAT(out, ElementsAre(0x48000008, 0x4C000000));
}

TEST_P(Execution, TheHostsRoundingPlaysNoPart) {
  const auto x = gpu().upload(std::array{1.0F, 0x1p-30F});
  const Function add = load_cuda("__global__ void k(float* x) { x[0] += x[1]; }").function("k");
  std::fesetround(FE_UPWARD);
  add.launch({}, x);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(x.download()[0], 1.0F);
}

TEST_P(Execution, Prints) {
  testing::internal::CaptureStdout();
  const auto out = run(R"(
    out[0] = printf("%d|%5u|%-4x|%lld|%c|%s|%.3s|%8.2f|%g|%%\n", t - 1, 7u, 255, -(1LL << 40), 'z',
                    "text", "cut off", 2.5f, 1e-7);)",
                       {}, 1);
  gpu().synchronize();
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "-1|    7|ff  |-1099511627776|z|text|cut|    2.50|1e-07|%\n");
  EXPECT_THAT(out, ElementsAre(9));
}

TEST_P(Execution, RunsSeveralLinkedFiles) {
  const auto part = [&](const char* name, const char* text) {
    return compile({name, text}, {.relocatable = true}).image;
  };
  const std::array inputs{part("main.cu", R"(
      extern __device__ int base;
      static __device__ int own = 1000;
      __device__ int next(int);
      __global__ void k(int* out) { out[threadIdx.x] = next(threadIdx.x) + base + own++ * 0; })"),
                          part("next.cu", R"(
      __device__ int base = 40;
      static __device__ int own = 100;
      __device__ int next(int x) { return x * x + *(volatile int*)&own; })")};
  const auto out = gpu().zeros<int>(3);
  const Image linked = link(inputs, {.arch = gpu().device().arch()}).image;
  gpu().load(linked).function("k").launch({.block = 3}, out);
  EXPECT_THAT(out.download(), ElementsAre(140, 141, 144));
}

}  // namespace
}  // namespace ptxrt::test
