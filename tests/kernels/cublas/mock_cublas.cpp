// A mock of libcublas.
#include <cublas_v2.h>

#include "mock.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  int sm_count_target = 0;
};

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion(cublasHandle_t /*handle*/, int* version) {
  *version = 10000 * MOCK_RELEASE;
  return CUBLAS_STATUS_SUCCESS;
}

#define MOCK_SETTING(Name, member)                                                         \
  cublasStatus_t cublasSet##Name(cublasHandle_t handle, decltype(handle->member) value) {  \
    handle->member = value;                                                                \
    return CUBLAS_STATUS_SUCCESS;                                                          \
  }                                                                                        \
  cublasStatus_t cublasGet##Name(cublasHandle_t handle, decltype(handle->member)* value) { \
    *value = handle->member;                                                               \
    return CUBLAS_STATUS_SUCCESS;                                                          \
  }

MOCK_SETTING(Stream, stream)
MOCK_SETTING(MathMode, math_mode)
MOCK_SETTING(PointerMode, pointer_mode)
MOCK_SETTING(SmCountTarget, sm_count_target)

#define MOCK_GEMMS(symbol) MOCK_GEMM(symbol) MOCK_GEMM(symbol##_64)

MOCK_GEMMS(cublasSgemm_v2)
MOCK_GEMMS(cublasDgemm_v2)
MOCK_GEMMS(cublasSgemmBatched)
MOCK_GEMMS(cublasDgemmBatched)
MOCK_GEMMS(cublasSgemmStridedBatched)
MOCK_GEMMS(cublasDgemmStridedBatched)
MOCK_GEMMS(cublasSgemmEx)
MOCK_GEMMS(cublasGemmEx)
MOCK_GEMMS(cublasGemmBatchedEx)
MOCK_GEMMS(cublasGemmStridedBatchedEx)

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
