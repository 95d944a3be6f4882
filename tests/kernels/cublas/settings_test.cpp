// The environment variables, which each process reads once, and the report.
#include "model.hpp"
#include "preloaded.hpp"

namespace ptxrt::test {
namespace {

TEST_F(Cublas, ByDefaultTakesOnlyWhatGainsOnAMeasuredCard) {
  in_new_process([&] {
    const ScopedVariable mode("PTXRT_CUBLAS", std::nullopt);
    const Problem<float> small;
    expect_passed_on(sgemm(small), small, "too small");

    std::array<char, 100> name{};
    int sm_count = 0;
    CHECK_DRIVER(cuDeviceGetName, name.data(), name.size(), 0);
    CHECK_DRIVER(cuDeviceGetAttribute, &sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
    const Problem<float> large({1024, 1024, 1024});
    if (!cublas::is_measured({.name = name.data(), .sm_count = static_cast<std::size_t>(sm_count)}))
      return expect_passed_on(sgemm(large), large, "not measured");
    expect_taken(sgemm(large), large);
    const Problem<float> short_k({4096, 4096, 8});
    expect_passed_on(sgemm(short_k), short_k, "no gain");
  });
}

TEST_F(MockCublas, AVariableCanLeaveAllCallsToCublas) {
  for (const auto& [name, value, why] : {std::array{"PTXRT_CUBLAS", "off", "is off"},
                                         {"NVIDIA_TF32_OVERRIDE", "1", "TF32"},
                                         {"CUBLAS_EMULATE_SINGLE_PRECISION", "1", "emulated"}}) {
    in_new_process([this, name = name, value = value, why = why] {
      const ScopedVariable variable(name, value);
      const Problem<float> problem;
      expect_passed_on(sgemm(problem), problem, why);
    });
  }
}

// Without a log or a report, small calls take a shorter way from the second on.
TEST_F(MockCublas, PassesSmallCallsOnWithTheDefaultSettings) {
  in_new_process([&] {
    const ScopedVariable mode("PTXRT_CUBLAS", std::nullopt);
    const ScopedVariable quiet("PTXRT_LOG", std::nullopt);
    const Problem<float> p;
    for (const int k : {1, 2, 3}) {
      EXPECT_EQ(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, p.m, p.n, k, &p.alpha, p.a.data(),
                            p.a.ld, p.b.data(), p.b.ld, &p.beta, p.c.data(), p.c.ld),
                mock_status);
      EXPECT_EQ(static_cast<int>(mock_calls.at(k - 1).arguments[5]), k);
    }
    EXPECT_TRUE(p.is_untouched());
  });
}

/// Makes two calls that can be taken and one that cannot, with the default log level, and exits.
[[noreturn]] void run_program(cublasHandle_t handle, const char* variable, const char* value) {
  const ScopedVariable quiet("PTXRT_LOG", std::nullopt);
  const ScopedVariable setting(variable, value);
  const Problem<float> p;
  for (const int k : {p.k, p.k, 0}) {
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, p.m, p.n, k, &p.alpha, p.a.data(), p.a.ld,
                p.b.data(), p.b.ld, &p.beta, p.c.data(), p.c.ld);
  }
  std::exit(static_cast<int>(mock_calls.size()));
}

TEST_F(MockCublas, PrintsOnlyWhatItIsAskedFor) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_program(handle, "PTXRT_CUBLAS_REPORT", "0"), testing::ExitedWithCode(1),
              testing::Eq(""));
  EXPECT_EXIT(run_program(handle, "PTXRT_CUBLAS_REPORT", "1"), testing::ExitedWithCode(1),
              testing::Eq("ptxrt: GEMM calls of cuBLAS and cuBLASLt\n"
                          "  taken: 2 calls, 0.0 GFLOP\n"
                          "    cublasSgemm_v2 37x70x45: 2 calls, 0.0 GFLOP\n"
                          "  passed on (invalid or unusual arguments): 1 call, 0.0 GFLOP\n"
                          "    cublasSgemm_v2 37x70x0: 1 call, 0.0 GFLOP\n"));
  EXPECT_EXIT(run_program(handle, "PTXRT_CUBLAS", "on"), testing::ExitedWithCode(3),
              "PTXRT_CUBLAS=on is not one of auto, always, off");
}

}  // namespace
}  // namespace ptxrt::test
