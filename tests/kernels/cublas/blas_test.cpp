// The functions of libcublas: which calls are taken, and that the others are passed on untouched.
#include "preloaded.hpp"

namespace ptxrt::test {
namespace {

template <class T>
using Form = std::function<Answer(cublasHandle_t, const Problem<T>&)>;

// clang-format off
#define FORM(function, ...)                                                                   \
  [](cublasHandle_t h, const auto& p) {                                                       \
    return CALL(function, h, p.a.operation, p.b.operation, p.m, p.n, p.k, &p.alpha, __VA_ARGS__); \
  }
#define SINGLE(f) FORM(f, p.a.data(), p.a.ld, p.b.data(), p.b.ld, &p.beta, p.c.data(), p.c.ld)
#define BY_POINTERS(f) \
  FORM(f, p.a.pointers(), p.a.ld, p.b.pointers(), p.b.ld, &p.beta, p.c.pointers(), p.c.ld, p.count)
#define STRIDED(f)                                                                            \
  FORM(f, p.a.data(), p.a.ld, p.a.stride, p.b.data(), p.b.ld, p.b.stride, &p.beta,            \
       p.c.data(), p.c.ld, p.c.stride, p.count)
#define SINGLE_EX(f, ...)                                                                     \
  FORM(f, p.a.data(), p.type, p.a.ld, p.b.data(), p.type, p.b.ld, &p.beta,                    \
       p.c.data(), p.type, __VA_ARGS__)
#define BY_POINTERS_EX(f)                                                                     \
  FORM(f, untyped(p.a), p.type, p.a.ld, untyped(p.b), p.type, p.b.ld, &p.beta,                \
       untyped(p.c), p.type, p.c.ld, p.count, p.compute, CUBLAS_GEMM_DEFAULT)
#define STRIDED_EX(f, compute)                                                                \
  FORM(f, p.a.data(), p.type, p.a.ld, p.a.stride, p.b.data(), p.type, p.b.ld, p.b.stride,     \
       &p.beta, p.c.data(), p.type, p.c.ld, p.c.stride, p.count, compute, CUBLAS_GEMM_DEFAULT)
// clang-format on

template <class T>
void* const* untyped(const TestMatrix<T>& matrix) {
  return reinterpret_cast<void* const*>(matrix.pointers());
}

/// Every function for the type, with the number of products to give it.
template <class T>
std::vector<std::pair<Form<T>, int>> all_forms() {
  std::vector<std::pair<Form<T>, int>> forms{
      {SINGLE_EX(cublasGemmEx, p.c.ld, p.compute, CUBLAS_GEMM_DEFAULT), 1},
      {SINGLE_EX(cublasGemmEx_64, p.c.ld, p.compute, CUBLAS_GEMM_DEFAULT), 1},
      {BY_POINTERS_EX(cublasGemmBatchedEx), 2},
      {BY_POINTERS_EX(cublasGemmBatchedEx_64), 2},
      {STRIDED_EX(cublasGemmStridedBatchedEx, p.compute), 2},
      {STRIDED_EX(cublasGemmStridedBatchedEx_64, p.compute), 2},
      // As CuPy calls them: with the deprecated default, and with a data type as the compute type.
      {SINGLE_EX(cublasGemmEx, p.c.ld, p.compute, CUBLAS_GEMM_DEFAULT_TENSOR_OP), 1},
      {STRIDED_EX(cublasGemmStridedBatchedEx, static_cast<cublasComputeType_t>(p.type)), 2}};
  if constexpr (std::is_same_v<T, float>) {
    forms.insert(forms.end(), {{SINGLE(cublasSgemm), 1},
                               {SINGLE(cublasSgemm_64), 1},
                               {SINGLE_EX(cublasSgemmEx, p.c.ld), 1},
                               {SINGLE_EX(cublasSgemmEx_64, p.c.ld), 1},
                               {BY_POINTERS(cublasSgemmBatched), 2},
                               {BY_POINTERS(cublasSgemmBatched_64), 2},
                               {STRIDED(cublasSgemmStridedBatched), 2},
                               {STRIDED(cublasSgemmStridedBatched_64), 2}});
  } else {
    forms.insert(forms.end(), {{SINGLE(cublasDgemm), 1},
                               {SINGLE(cublasDgemm_64), 1},
                               {BY_POINTERS(cublasDgemmBatched), 2},
                               {BY_POINTERS(cublasDgemmBatched_64), 2},
                               {STRIDED(cublasDgemmStridedBatched), 2},
                               {STRIDED(cublasDgemmStridedBatched_64), 2}});
  }
  return forms;
}

/// Calls `check(answer, problem)` after each function, with each transpose on one side.
template <class T, class Check>
void try_each_form(cublasHandle_t handle, Check check) {
  for (const auto& [form, count] : all_forms<T>()) {
    for (const bool transposes_a : {false, true}) {
      const Problem<T> problem({11, 20, 13, count, transposes_a, !transposes_a});
      check(form(handle, problem), problem);
    }
  }
}

TEST_F(Cublas, TakesEachFunction) {
  try_each_form<float>(handle, expect_taken<float>);
  try_each_form<double>(handle, expect_taken<double>);
}

TEST_F(Cublas, PassesEachFunctionOnInPedanticMode) {
  cublasSetMathMode(handle, CUBLAS_PEDANTIC_MATH);
  const auto check = [](const Answer& answer, const auto& problem) {
    expect_passed_on(answer, problem, "pedantic");
  };
  try_each_form<float>(handle, check);
  try_each_form<double>(handle, check);
}

TEST_F(Cublas, TakesEachPairOfTransposes) {
  for (const int pair : {0, 1, 2, 3}) {
    Problem<float> problem({.transpose_a = pair / 2 == 1, .transpose_b = pair % 2 == 1});
    if (pair == 3) problem.a.operation = CUBLAS_OP_C;
    expect_taken(sgemm(problem), problem);
  }
}

TEST_F(Cublas, TakesABatchThatSharesAnOperand) {
  Problem<float> problem({.count = 3});
  problem.a.stride = 0;
  expect_taken(STRIDED(cublasSgemmStridedBatched)(handle, problem), problem);
}

TEST_F(RealCublas, TakesLargeProducts) {
  const Problem<float> single({1500, 1100, 900, 1, true});
  expect_taken(sgemm(single), single);
  const Problem<float> batch({300, 260, 500, 12});
  expect_taken(BY_POINTERS(cublasSgemmBatched)(handle, batch), batch);
}

TEST_F(Cublas, FollowsTheHandlesMathMode) {
  const Problem<float> problem;
  cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);
  expect_passed_on(sgemm(problem), problem, "TF32");

  const Problem<float> plain;
  cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  expect_taken(sgemm(plain), plain);
}

TEST_F(Cublas, PassesOnOtherComputeTypesAndAlgorithms) {
  const auto gemm_ex = [&](cublasComputeType_t compute, cublasGemmAlgo_t algorithm,
                           const char* why) {
    const Problem<float> p;
    expect_passed_on(CALL(cublasGemmEx, handle, CUBLAS_OP_N, CUBLAS_OP_N, p.m, p.n, p.k, &p.alpha,
                          p.a.data(), p.type, p.a.ld, p.b.data(), p.type, p.b.ld, &p.beta,
                          p.c.data(), p.type, p.c.ld, compute, algorithm),
                     p, why);
  };
  gemm_ex(CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT, "TF32");
  gemm_ex(CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_GEMM_DEFAULT, "pedantic");
  gemm_ex(CUBLAS_COMPUTE_32F, CUBLAS_GEMM_ALGO2, "an option");
}

TEST_F(Cublas, PassesOnOtherTypes) {
  const Problem<float> p;
  for (const cudaDataType c_type : {CUDA_R_32F, CUDA_R_16F}) {
    const Answer answer = CALL(cublasSgemmEx, handle, CUBLAS_OP_N, CUBLAS_OP_N, p.m, p.n, p.k,
                               &p.alpha, p.a.data(), CUDA_R_16F, p.a.ld, p.b.data(), CUDA_R_16F,
                               p.b.ld, &p.beta, p.c.data(), c_type, p.c.ld);
    EXPECT_THAT(answer.outcome, HasSubstr("not all FP32"));
  }
}

TEST_F(Cublas, PassesOnScalarsInDeviceMemory) {
  const Problem<float> p;
  const auto scalars = copy_to_device(std::array{p.alpha, p.beta}.data(), 2 * sizeof(float));
  const auto* alpha = static_cast<const float*>(scalars.get());
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  expect_passed_on(CALL(cublasSgemm, handle, CUBLAS_OP_N, CUBLAS_OP_N, p.m, p.n, p.k, alpha,
                        p.a.data(), p.a.ld, p.b.data(), p.b.ld, alpha + 1, p.c.data(), p.c.ld),
                   p, "on the device");
}

TEST_F(Cublas, PassesOnAHandleThatLeavesSmsFree) {
  const Problem<float> problem;
  cublasSetSmCountTarget(handle, 8);
  expect_passed_on(sgemm(problem), problem, "an option");
}

TEST_F(Cublas, LeavesInvalidArgumentsForCublasToRefuse) {
  const auto expect_refused = [&](const std::function<void(Problem<float>&)>& spoil) {
    Problem<float> problem;
    spoil(problem);
    const Answer answer = sgemm(problem);
    EXPECT_THAT(answer.outcome, HasSubstr("invalid or unusual"));
    EXPECT_NE(answer.status, CUBLAS_STATUS_SUCCESS);
  };
  expect_refused([](auto& p) { p.m = -1; });
  expect_refused([](auto& p) { p.a.ld = 0; });
  expect_refused([](auto& p) { p.b.ld = p.k - 1; });
  expect_refused([](auto& p) { p.c.ld = p.m - 1; });
  expect_refused([](auto& p) { p.a.operation = CUBLAS_OP_CONJG; });
  cublasDestroy(std::exchange(handle, nullptr));
  expect_refused([](auto& /*p*/) {});
}

TEST_F(Cublas, PassesOnCallsWithoutAProduct) {
  Problem<float> unscaled;
  unscaled.alpha = 0;
  expect_passed_on(sgemm(unscaled), unscaled, "unusual");
  Problem<float> empty;
  empty.k = 0;
  expect_passed_on(sgemm(empty), empty, "unusual");
}

TEST_F(MockCublas, PassesOnMemoryThatPtxrtRefuses) {
  const Problem<float> p({40, 40, 40});
  const auto multiply = [&](const float* a) {
    return CALL(cublasSgemm, handle, CUBLAS_OP_N, CUBLAS_OP_N, p.m, p.n, p.k, &p.alpha, a, p.a.ld,
                p.b.data(), p.b.ld, &p.beta, p.c.data(), p.c.ld);
  };
  const std::vector<float> on_host(p.a.stride);
  expect_passed_on(multiply(on_host.data()), p, "unusual");
  expect_passed_on(multiply(p.c.data()), p, "unusual");
}

TEST_F(MockCublas, PassesACallToItsOwnReleaseEvenIfThatWasOpenedLocally) {
  const int release = CUBLAS_VER_MAJOR == 12 ? 13 : 12;
  const std::string name = "libcublas.so." + std::to_string(release);
  const support::SharedLibrary local(name);
  ASSERT_TRUE(local) << local.problem();
  // The function that the loader gives an extension which was linked with that release.
  auto* const other_sgemm = reinterpret_cast<decltype(cublasSgemm)*>(
      dlvsym(RTLD_DEFAULT, "cublasSgemm_v2", name.c_str()));
  ASSERT_NE(other_sgemm, nullptr);

  const Problem<float> p;
  const auto multiply = [&] {
    return observe("cublasSgemm_v2", other_sgemm, handle, CUBLAS_OP_N, CUBLAS_OP_N, p.m, p.n, p.k,
                   &p.alpha, p.a.data(), p.a.ld, p.b.data(), p.b.ld, &p.beta, p.c.data(), p.c.ld);
  };
  expect_taken(multiply(), p);
  cublasSetMathMode(handle, CUBLAS_PEDANTIC_MATH);
  multiply();
  EXPECT_EQ(mock_calls.at(0).release, release);
  EXPECT_THAT(sgemm(p).outcome, HasSubstr("passed on"));
  EXPECT_EQ(mock_calls.at(0).release, CUBLAS_VER_MAJOR);
}

}  // namespace
}  // namespace ptxrt::test
