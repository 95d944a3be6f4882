// The GEMM functions of libcublas.
#include "answer.hpp"

namespace ptxrt::cublas {
namespace {

constinit RealFunction get_math_mode("cublasGetMathMode");
constinit RealFunction get_pointer_mode("cublasGetPointerMode_v2");
constinit RealFunction get_sm_count_target("cublasGetSmCountTarget");
constinit RealFunction get_stream("cublasGetStream_v2");

/// Completes `gemm` with the handle's settings, and takes it if they allow that.
Outcome decide_blas_call(Release release, Handle handle, Algorithm algorithm, Gemm& gemm) {
  if (const auto reason = screen(gemm)) return *reason;
  int math_mode = 0;
  int pointer_mode = 0;
  int sm_count_target = 0;
  if (handle == nullptr || get_math_mode(release, handle, &math_mode) != Status::success ||
      get_pointer_mode(release, handle, &pointer_mode) != Status::success ||
      get_sm_count_target(release, handle, &sm_count_target) != Status::success ||
      get_stream(release, handle, &gemm.stream) != Status::success)
    return Outcome::irregular;
  if ((math_mode & math_mode_mask) != 0) return Outcome::other_math;
  if (pointer_mode != host_pointer_mode) return Outcome::device_scalars;
  const bool is_standard =
      algorithm == Algorithm::standard || algorithm == Algorithm::standard_tensor_op;
  if (!is_standard || sm_count_target != 0) return Outcome::other_feature;
  gemm.c = gemm.d;
  return try_to_take(gemm);
}

}  // namespace

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the macros' arguments are types and lists

/// Exports a function. All begin with the same seven parameters, so `parameters` and `arguments`
/// have only the others. The rest are Gemm's members from `by_pointers` to `compute`.
#define PTXRT_GEMM(symbol, Int, parameters, arguments, algorithm, products, ...)                  \
  PTXRT_EXPORT(libcublas, symbol,                                                                 \
    (Handle handle, Transpose transa, Transpose transb, Int m, Int n, Int k,                      \
     const void* alpha, PTXRT_UNWRAP parameters),                                                 \
    (handle, transa, transb, m, n, k, alpha, PTXRT_UNWRAP arguments),                             \
    flops_of(m, n, k, products),                                                                  \
    decide_blas_call(release, handle, algorithm, gemm =                                           \
      {.m = m, .n = n, .k = k, .count = products, __VA_ARGS__, .alpha = alpha, .beta = beta}))

/// The functions with the type's letter in their names.
#define PTXRT_TYPED_GEMMS(letter, type, suffix, Int)                                              \
  PTXRT_GEMM(cublas##letter##gemm_v2##suffix, Int,                                                \
    (const void* a, Int lda, const void* b, Int ldb, const void* beta, void* c, Int ldc),         \
    (a, lda, b, ldb, beta, c, ldc), Algorithm::standard, 1,                                       \
    .a = {a, ElementType::type, lda, 0, transa},                                                  \
    .b = {b, ElementType::type, ldb, 0, transb},                                                  \
    .d = {c, ElementType::type, ldc}, .compute = ComputeType::type)                               \
                                                                                                  \
  PTXRT_GEMM(cublas##letter##gemmBatched##suffix, Int,                                            \
    (const void* a, Int lda, const void* b, Int ldb, const void* beta, void* c, Int ldc,          \
     Int count),                                                                                  \
    (a, lda, b, ldb, beta, c, ldc, count), Algorithm::standard,                                   \
    count, .by_pointers = true,                                                                   \
    .a = {a, ElementType::type, lda, 0, transa},                                                  \
    .b = {b, ElementType::type, ldb, 0, transb},                                                  \
    .d = {c, ElementType::type, ldc}, .compute = ComputeType::type)                               \
                                                                                                  \
  PTXRT_GEMM(cublas##letter##gemmStridedBatched##suffix, Int,                                     \
    (const void* a, Int lda, long long a_stride, const void* b, Int ldb, long long b_stride,      \
     const void* beta, void* c, Int ldc, long long c_stride, Int count),                          \
    (a, lda, a_stride, b, ldb, b_stride, beta, c, ldc, c_stride, count),                          \
    Algorithm::standard, count,                                                                   \
    .a = {a, ElementType::type, lda, a_stride, transa},                                           \
    .b = {b, ElementType::type, ldb, b_stride, transb},                                           \
    .d = {c, ElementType::type, ldc, c_stride}, .compute = ComputeType::type)

/// The functions that take each matrix's type as an argument.
#define PTXRT_EX_GEMMS(suffix, Int)                                                               \
  PTXRT_GEMM(cublasSgemmEx##suffix, Int,                                                          \
    (const void* a, ElementType a_type, Int lda, const void* b, ElementType b_type, Int ldb,      \
     const void* beta, void* c, ElementType c_type, Int ldc),                                     \
    (a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc), Algorithm::standard, 1,               \
    .a = {a, a_type, lda, 0, transa}, .b = {b, b_type, ldb, 0, transb},                           \
    .d = {c, c_type, ldc}, .compute = ComputeType::f32)                                           \
                                                                                                  \
  PTXRT_GEMM(cublasGemmEx##suffix, Int,                                                           \
    (const void* a, ElementType a_type, Int lda, const void* b, ElementType b_type, Int ldb,      \
     const void* beta, void* c, ElementType c_type, Int ldc, ComputeType compute,                 \
     Algorithm algorithm),                                                                        \
    (a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc, compute, algorithm), algorithm, 1,     \
    .a = {a, a_type, lda, 0, transa}, .b = {b, b_type, ldb, 0, transb},                           \
    .d = {c, c_type, ldc}, .compute = compute)                                                    \
                                                                                                  \
  PTXRT_GEMM(cublasGemmBatchedEx##suffix, Int,                                                    \
    (const void* a, ElementType a_type, Int lda, const void* b, ElementType b_type, Int ldb,      \
     const void* beta, void* c, ElementType c_type, Int ldc, Int count, ComputeType compute,      \
     Algorithm algorithm),                                                                        \
    (a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc, count, compute, algorithm),            \
    algorithm, count, .by_pointers = true,                                                        \
    .a = {a, a_type, lda, 0, transa}, .b = {b, b_type, ldb, 0, transb},                           \
    .d = {c, c_type, ldc}, .compute = compute)                                                    \
                                                                                                  \
  PTXRT_GEMM(cublasGemmStridedBatchedEx##suffix, Int,                                             \
    (const void* a, ElementType a_type, Int lda, long long a_stride, const void* b,               \
     ElementType b_type, Int ldb, long long b_stride, const void* beta, void* c,                  \
     ElementType c_type, Int ldc, long long c_stride, Int count, ComputeType compute,             \
     Algorithm algorithm),                                                                        \
    (a, a_type, lda, a_stride, b, b_type, ldb, b_stride, beta, c, c_type, ldc, c_stride,          \
     count, compute, algorithm),                                                                  \
    algorithm, count,                                                                             \
    .a = {a, a_type, lda, a_stride, transa}, .b = {b, b_type, ldb, b_stride, transb},             \
    .d = {c, c_type, ldc, c_stride}, .compute = compute)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

PTXRT_TYPED_GEMMS(S, f32, , int)
PTXRT_TYPED_GEMMS(S, f32, _64, std::int64_t)
PTXRT_TYPED_GEMMS(D, f64, , int)
PTXRT_TYPED_GEMMS(D, f64, _64, std::int64_t)
PTXRT_EX_GEMMS(, int)
PTXRT_EX_GEMMS(_64, std::int64_t)

}  // namespace ptxrt::cublas
