// Streams, graphs, threads, contexts and memory.
#include <thread>

#include "preloaded.hpp"

namespace ptxrt::test {
namespace {

std::shared_ptr<CUstream_st> new_stream() {
  CUstream stream = nullptr;
  CHECK_DRIVER(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return {stream, DRIVER(cuStreamDestroy)};
}

struct HeldMemory {
  std::vector<std::shared_ptr<void>> allocations;
  std::size_t bytes = 0;
};

/// Takes all of the device's memory but `spare_bytes`.
HeldMemory take_all_memory(std::size_t spare_bytes) {
  CUdeviceptr spare = 0;
  CHECK_DRIVER(cuMemAlloc, &spare, spare_bytes);
  HeldMemory held;
  for (std::size_t bytes = std::size_t{1} << 30U; bytes >= std::size_t{2} << 20U; bytes /= 2) {
    for (CUdeviceptr address = 0; DRIVER(cuMemAlloc)(&address, bytes) == CUDA_SUCCESS;) {
      held.allocations.push_back(owner_of(address));
      held.bytes += bytes;
    }
  }
  CHECK_DRIVER(cuMemFree, spare);
  return held;
}

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  CHECK_DRIVER(cuCtxSynchronize);
  CHECK_DRIVER(cuMemGetInfo, &free, &total);
  return free;
}

/// A product whose workspace is over 128 MiB, of matrices whose values do not matter.
class LargeProduct {
 public:
  LargeProduct() { CHECK_DRIVER(cuMemAlloc, &memory_, 3 * elements * sizeof(float)); }

  [[nodiscard]] Answer run(cublasHandle_t handle) const {
    const float one = 1;
    auto* const a = std::bit_cast<float*>(memory_);
    return CALL(cublasSgemm, handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, a + elements, n,
                &one, a + 2 * elements, n);
  }

 private:
  static constexpr int n = 4096;
  static constexpr std::size_t elements = std::size_t{n} * n;
  CUdeviceptr memory_ = 0;
};

// In a new process the capture also meets the library's start-up, and its first load.
TEST_F(Cublas, ACapturedCallRunsOnlyWithItsGraph) {
  in_new_process([&] {
    const Problem<float> problem(with_workspace);
    const auto stream = new_stream();
    cublasSetStream(handle, stream.get());
    CUgraph graph = nullptr;
    CHECK_DRIVER(cuStreamBeginCapture, stream.get(), CU_STREAM_CAPTURE_MODE_GLOBAL);
    const Answer answer = sgemm(problem);
    CHECK_DRIVER(cuStreamEndCapture, stream.get(), &graph);
    ASSERT_NE(graph, nullptr) << answer.outcome;
    EXPECT_TRUE(problem.is_untouched());

    // A GPU's driver would refuse to clone a graph with memory nodes.
    CUgraph clone = nullptr;
    CUgraphExec executable = nullptr;
    CHECK_DRIVER(cuGraphClone, &clone, graph);
    CHECK_DRIVER(cuGraphInstantiateWithFlags, &executable, clone, 0);
    CHECK_DRIVER(cuGraphDestroy, graph);
    CHECK_DRIVER(cuGraphDestroy, clone);
    const Problem<float> between(with_workspace);
    expect_taken(sgemm(between), between);
    CHECK_DRIVER(cuGraphLaunch, executable, stream.get());
    expect_taken(answer, problem);
  });
}

// The emulator's pools keep no memory, so its free memory shows what the library holds.
TEST_F(MockCublas, AGraphHoldsOneWorkspaceUntilItIsDestroyed) {
  const Problem<float> problem(with_workspace);
  const auto stream = new_stream();
  cublasSetStream(handle, stream.get());
  const auto capture = [&](int calls) {
    CUgraph graph = nullptr;
    CHECK_DRIVER(cuStreamBeginCapture, stream.get(), CU_STREAM_CAPTURE_MODE_GLOBAL);
    for (int i = 0; i < calls; ++i) EXPECT_EQ(sgemm(problem).outcome, "taken");
    CHECK_DRIVER(cuStreamEndCapture, stream.get(), &graph);
    return std::shared_ptr<CUgraph_st>(graph, DRIVER(cuGraphDestroy));
  };
  EXPECT_EQ(sgemm(problem).outcome, "taken");
  const std::size_t before = free_bytes();
  {
    const auto first = capture(1);
    const std::size_t held = before - free_bytes();
    EXPECT_GT(held, 0);
    const auto second = capture(3);
    EXPECT_EQ(before - free_bytes(), 2 * held);
  }
  EXPECT_EQ(sgemm(problem).outcome, "taken");
  EXPECT_EQ(free_bytes(), before);
}

TEST_F(Cublas, ACallBesideAnotherStreamsCaptureLeavesItValid) {
  const Problem<float> problem(with_workspace);
  const auto captured = new_stream();
  const auto stream = new_stream();
  cublasSetStream(handle, stream.get());
  CUgraph graph = nullptr;
  CHECK_DRIVER(cuStreamBeginCapture, captured.get(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  const Answer answer = sgemm(problem);
  CHECK_DRIVER(cuStreamEndCapture, captured.get(), &graph);
  CHECK_DRIVER(cuGraphDestroy, graph);
  expect_taken(answer, problem);
}

TEST_F(Cublas, ThreadsOverlapOnTheirOwnStreams) {
  const Sizes sizes = is_mocked() ? with_workspace : Sizes{600, 500, 4000};
  const auto work = [&](int index) {
    CHECK_DRIVER(cuCtxSetCurrent, context);
    cublasHandle_t own = nullptr;
    cublasCreate(&own);
    const auto stream = new_stream();
    cublasSetStream(own, index % 2 == 0 ? stream.get() : CU_STREAM_PER_THREAD);
    // Each thread has other data, and adds its product to C many times.
    Problem<float> p({sizes.m, sizes.n, sizes.k + index});
    const int calls = is_mocked() ? 2 : 50;
    p.alpha = p.beta = 1;
    for (int i = 0; i < calls; ++i) {
      EXPECT_EQ(cublasSgemm(own, CUBLAS_OP_N, CUBLAS_OP_N, p.m, p.n, p.k, &p.alpha, p.a.data(),
                            p.a.ld, p.b.data(), p.b.ld, &p.beta, p.c.data(), p.c.ld),
                CUBLAS_STATUS_SUCCESS);
    }
    p.alpha = static_cast<float>(calls);
    EXPECT_TRUE(p.is_solved());
    cublasDestroy(own);
  };
  testing::internal::CaptureStderr();
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; ++i) threads.emplace_back(work, i);
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              AllOf(HasSubstr("taken"), Not(HasSubstr("passed on"))));
}

TEST_F(MockCublas, PassesOnFromAThreadWithoutAContext) {
  const Problem<float> problem;
  Answer answer{};
  std::jthread([&] { answer = sgemm(problem); }).join();
  expect_passed_on(answer, problem, "no current context");
}

TEST_F(Cublas, GoesOnAfterTheDeviceIsReset) {
  in_new_process([&] {
    for (int i = 0; i < 2; ++i) {
      {
        const Problem<float> problem(with_workspace);
        expect_taken(sgemm(problem), problem);
      }
      cublasDestroy(handle);
      CHECK_DRIVER(cuDevicePrimaryCtxReset, 0);
      open();
    }
  });
}

TEST_F(Cublas, StepsAsideWithoutMemoryForItsWorkspace) {
  in_new_process([&] {
    const LargeProduct product;
    const HeldMemory held = take_all_memory(std::size_t{96} << 20U);
    const Answer answer = product.run(handle);
    EXPECT_THAT(answer.outcome, HasSubstr("no memory"));
    EXPECT_EQ(answer.status, is_mocked() ? mock_status : CUBLAS_STATUS_SUCCESS);
    const Problem<float> small;
    expect_taken(sgemm(small), small);
  });
}

TEST_F(RealCublas, TheProgramCanAllocateAnIdleWorkspace) {
  in_new_process([&] {
    EXPECT_EQ(LargeProduct().run(handle).outcome, "taken");
    const std::size_t free = free_bytes();
    EXPECT_GT(take_all_memory(1).bytes, free + (std::size_t{64} << 20U));
  });
}

}  // namespace
}  // namespace ptxrt::test
