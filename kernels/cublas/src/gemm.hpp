// One call of cuBLAS or cuBLASLt, in a form that is the same for all of their GEMM functions.
#pragma once

#include "abi.hpp"
#include "common/matrix_layout.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::cublas {

constexpr double flops_of(std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t count) {
  return 2.0 * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) *
         static_cast<double>(count);
}

/// A column-major matrix or a batch of them, as the caller gave it. The unit is an element.
struct Matrix {
  const void* data = nullptr;
  ElementType type = ElementType::f32;
  std::int64_t ld = 0;
  std::int64_t stride = 0;
  Transpose transpose = Transpose::none;
};

/// D = alpha op(A) op(B) + beta C + bias, where D is m x n.
struct Gemm {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t count = 1;
  bool by_pointers = false;  ///< Each matrix's `data` is an array of `count` pointers.

  Matrix a{};
  Matrix b{};
  Matrix c{};  ///< Only cuBLASLt can make it differ from `d`.
  Matrix d{};
  Matrix bias{};  ///< A column of m elements, with an `ld` of 0; its `data` is null for none.

  ComputeType compute = ComputeType::f32;
  const void* alpha = nullptr;
  const void* beta = nullptr;
  CUstream_st* stream = nullptr;

  [[nodiscard]] double flops() const { return flops_of(m, n, k, count); }

  /// Whether A, B and D are all FP32, or all FP64.
  [[nodiscard]] bool has_plain_types() const;

  /// Whether the compute type is the matrices' own, and neither faster nor pedantic.
  [[nodiscard]] bool has_plain_compute_type() const;

  // The rest needs plain types, and alpha and beta in host memory.

  /// Whether the call has a product to compute, and breaks none of cuBLAS's rules for arguments.
  [[nodiscard]] bool is_regular() const;

  [[nodiscard]] ops::DataType type() const {
    return d.type == ElementType::f32 ? ops::DataType::f32 : ops::DataType::f64;
  }
  [[nodiscard]] double value_of(const void* scalar) const;

  /// Whether beta C is a term that D does not already hold.
  [[nodiscard]] bool has_separate_c() const { return c.data != d.data && value_of(beta) != 0; }

  /// Whether D needs a second pass after the product, for the bias or for a separate C.
  [[nodiscard]] bool has_added_terms() const { return bias.data != nullptr || has_separate_c(); }

  /// The row-major product on the same memory, which has B as its left operand and A as its right.
  [[nodiscard]] MatmulShape shape() const;
  [[nodiscard]] MatmulBatch batch() const;

  /// The memory of one of this call's matrices, which is `rows` x `columns` after its transpose.
  [[nodiscard]] ops::BatchLayout layout_of(const Matrix& matrix, std::int64_t rows,
                                           std::int64_t columns) const;
};

}  // namespace ptxrt::cublas
