// A mock of libcublasLt. A descriptor is a table of attributes, with the sizes and the defaults
// that cublasLt.h gives.
#include <cublasLt.h>

#include <cstring>

#include "mock.hpp"

namespace {

class Descriptor {
 public:
  template <class Value>
  void define(int attribute, Value value) {
    bytes_.at(attribute) = sizeof(Value);
    set(attribute, &value, sizeof(Value));
  }

  cublasStatus_t set(int attribute, const void* value, std::size_t bytes) {
    if (bytes_.at(attribute) != bytes) return CUBLAS_STATUS_INVALID_VALUE;
    std::memcpy(&values_.at(attribute), value, bytes);
    return CUBLAS_STATUS_SUCCESS;
  }

  cublasStatus_t get(int attribute, void* value, std::size_t bytes, std::size_t* written) const {
    on_mock_attribute_read();
    if (bytes_.at(attribute) != bytes) return CUBLAS_STATUS_INVALID_VALUE;
    std::memcpy(value, &values_.at(attribute), *written = bytes);
    return CUBLAS_STATUS_SUCCESS;
  }

 private:
  // The values come first, so that a layout's eight fill a cublasLtMatrixLayoutOpaque_t.
  std::array<std::uint64_t, 64> values_{};
  std::array<std::size_t, 64> bytes_{};
};

template <class Handle>
Descriptor& create(Handle* handle) {
  auto* const created = new Descriptor;
  *handle = reinterpret_cast<Handle>(created);
  return *created;
}

Descriptor* descriptor(void* handle) { return static_cast<Descriptor*>(handle); }

cublasStatus_t destroy(void* handle) {
  delete descriptor(handle);
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

size_t cublasLtGetVersion() { return std::size_t{10000} * MOCK_RELEASE; }

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  create(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy(handle); }

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* handle, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t ld) {
  Descriptor& layout = create(handle);
  layout.define(CUBLASLT_MATRIX_LAYOUT_TYPE, type);
  layout.define(CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_COL);
  layout.define(CUBLASLT_MATRIX_LAYOUT_ROWS, rows);
  layout.define(CUBLASLT_MATRIX_LAYOUT_COLS, columns);
  layout.define(CUBLASLT_MATRIX_LAYOUT_LD, ld);
  layout.define(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1);
  layout.define(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{0});
  layout.define(CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, int64_t{0});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* handle, cublasComputeType_t compute,
                                        cudaDataType_t scale_type) {
  Descriptor& operation = create(handle);
  operation.define(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute);
  operation.define(CUBLASLT_MATMUL_DESC_SCALE_TYPE, scale_type);
  operation.define(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_HOST);
  operation.define(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N);
  operation.define(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_N);
  operation.define(CUBLASLT_MATMUL_DESC_TRANSC, CUBLAS_OP_N);
  operation.define(CUBLASLT_MATMUL_DESC_FILL_MODE, CUBLAS_FILL_MODE_FULL);
  operation.define(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_DEFAULT);
  operation.define(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, int64_t{0});
  operation.define(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, -1);
  operation.define(CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 0);
  for (const int pointer :
       {CUBLASLT_MATMUL_DESC_BIAS_POINTER, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
        CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, CUBLASLT_MATMUL_DESC_C_SCALE_POINTER,
        CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER})
    operation.define(pointer, static_cast<void*>(nullptr));
  return CUBLAS_STATUS_SUCCESS;
}

#define MOCK_DESCRIPTOR(Name, Attribute)                                                     \
  cublasStatus_t Name##Destroy(Name##_t handle) { return destroy(handle); }                  \
  cublasStatus_t Name##SetAttribute(Name##_t handle, Attribute attribute, const void* value, \
                                    size_t bytes) {                                          \
    return descriptor(handle)->set(attribute, value, bytes);                                 \
  }                                                                                          \
  cublasStatus_t Name##GetAttribute(Name##_t handle, Attribute attribute, void* value,       \
                                    size_t bytes, size_t* written) {                         \
    return descriptor(handle)->get(attribute, value, bytes, written);                        \
  }

MOCK_DESCRIPTOR(cublasLtMatrixLayout, cublasLtMatrixLayoutAttribute_t)
MOCK_DESCRIPTOR(cublasLtMatmulDesc, cublasLtMatmulDescAttributes_t)
MOCK_GEMM(cublasLtMatmul)

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
