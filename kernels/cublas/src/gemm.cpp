#include "gemm.hpp"

namespace ptxrt::cublas {
namespace {

/// Sizes and distances below this limit, in elements, cannot overflow when they are combined.
constexpr double max_elements = 0x1p48;

bool is_regular_matrix(const Gemm& gemm, const Matrix& matrix, std::int64_t rows,
                       std::int64_t columns) {
  if (matrix.transpose < Transpose::none || matrix.transpose > Transpose::conjugate) return false;
  if (matrix.transpose != Transpose::none) std::swap(rows, columns);
  const std::size_t alignment = gemm.by_pointers ? sizeof(void*) : size_of(gemm.type());
  const double span = static_cast<double>(matrix.ld) * static_cast<double>(columns) +
                      static_cast<double>(matrix.stride) * static_cast<double>(gemm.count - 1);
  return matrix.data != nullptr && reinterpret_cast<std::uintptr_t>(matrix.data) % alignment == 0 &&
         matrix.ld >= rows && matrix.stride >= 0 && span < max_elements;
}

}  // namespace

bool Gemm::has_plain_types() const {
  return (d.type == ElementType::f32 || d.type == ElementType::f64) && a.type == d.type &&
         b.type == d.type;
}

bool Gemm::has_plain_compute_type() const {
  return d.type == ElementType::f32
             ? compute == ComputeType::f32 || compute == ComputeType::legacy_f32
             : compute == ComputeType::f64 || compute == ComputeType::legacy_f64;
}

bool Gemm::is_regular() const {
  if (m <= 0 || n <= 0 || k <= 0 || count <= 0) return false;
  if (alpha == nullptr || beta == nullptr || value_of(alpha) == 0) return false;
  if (c.data == d.data && (c.ld != d.ld || c.stride != d.stride)) return false;
  Matrix bias_column = bias;
  bias_column.ld = m;
  return is_regular_matrix(*this, a, m, k) && is_regular_matrix(*this, b, k, n) &&
         is_regular_matrix(*this, d, m, n) &&
         (!has_separate_c() || is_regular_matrix(*this, c, m, n)) &&
         (bias.data == nullptr || is_regular_matrix(*this, bias_column, m, 1));
}

double Gemm::value_of(const void* scalar) const {
  return dispatch(type(), [&]<class T>() -> double { return *static_cast<const T*>(scalar); });
}

MatmulShape Gemm::shape() const {
  return {.m = static_cast<std::size_t>(n),
          .n = static_cast<std::size_t>(m),
          .k = static_cast<std::size_t>(k),
          .transpose_a = b.transpose != Transpose::none,
          .transpose_b = a.transpose != Transpose::none,
          .lda = static_cast<std::size_t>(b.ld),
          .ldb = static_cast<std::size_t>(a.ld),
          .ldc = static_cast<std::size_t>(d.ld)};
}

MatmulBatch Gemm::batch() const {
  const auto products = static_cast<std::size_t>(count);
  if (by_pointers || count == 1) return {products};
  return {.count = products, .stride_a = b.stride, .stride_b = a.stride, .stride_c = d.stride};
}

ops::BatchLayout Gemm::layout_of(const Matrix& matrix, std::int64_t rows,
                                 std::int64_t columns) const {
  if (matrix.transpose != Transpose::none) std::swap(rows, columns);
  const auto size = [](std::int64_t value) { return static_cast<std::size_t>(value); };
  return {{size(columns), size(rows), size(matrix.ld)}, size(count), size(matrix.stride)};
}

}  // namespace ptxrt::cublas
