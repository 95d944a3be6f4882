#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ptxrt::matrix {

/// A dense row-major matrix in host memory.
template <class T>
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<T> values{};

  Matrix() = default;
  Matrix(std::size_t row_count, std::size_t column_count)
      : rows(row_count), columns(column_count), values(row_count * column_count) {}

  T& operator()(std::size_t row, std::size_t column) { return values[row * columns + column]; }
  const T& operator()(std::size_t row, std::size_t column) const {
    return values[row * columns + column];
  }

  bool operator==(const Matrix&) const = default;
};

template <class To, class From>
Matrix<To> converted(const Matrix<From>& from) {
  Matrix<To> to(from.rows, from.columns);
  for (std::size_t i = 0; i < to.values.size(); ++i) to.values[i] = static_cast<To>(from.values[i]);
  return to;
}

template <class T>
Matrix<T> transposed(const Matrix<T>& matrix) {
  Matrix<T> result(matrix.columns, matrix.rows);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    for (std::size_t j = 0; j < matrix.columns; ++j) result(j, i) = matrix(i, j);
  }
  return result;
}

enum class Distribution {
  signed_uniform,    ///< [-1, 1)
  positive_uniform,  ///< [0, 1)
  gaussian,
  half_zero,  ///< Gaussian, with zero for each negative value.
};

/// A matrix of random values that use every bit of their mantissas. A seed always gives the same
/// matrix.
template <class T>
Matrix<T> random_matrix(std::size_t rows, std::size_t columns, std::uint64_t seed,
                        Distribution distribution = Distribution::signed_uniform);

}  // namespace ptxrt::matrix
