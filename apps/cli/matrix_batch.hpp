// What a matrix file holds for a command that takes batches.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "matrix/matrix.hpp"

namespace ptxrt::cli {

struct Dimensions {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::optional<std::size_t> batch{};  ///< The number of matrices in a 3D array.
};

template <class T>
struct MatrixBatch {
  matrix::Matrix<T> stacked{};  ///< The matrices, one below the other.
  std::optional<std::size_t> count{};

  /// As in NumPy, a single matrix takes part in every product of a batch.
  [[nodiscard]] bool is_single() const { return count.value_or(1) == 1; }

  [[nodiscard]] Dimensions dimensions() const {
    return {stacked.rows / count.value_or(1), stacked.columns, count};
  }

  /// The matrix for one product. Unless it is the only one, it is copied into `copy`.
  const matrix::Matrix<T>& at(std::size_t index, matrix::Matrix<T>& copy) const {
    if (is_single()) return stacked;
    copy = matrix::Matrix<T>(dimensions().rows, stacked.columns);
    std::copy_n(stacked.values.data() + index * copy.values.size(), copy.values.size(),
                copy.values.data());
    return copy;
  }

  /// Calls `change(matrix, index)` for each matrix, and keeps the changes.
  template <class Change>
  void change_each(Change change) {
    if (is_single()) return change(stacked, 0);
    matrix::Matrix<T> copy;
    for (std::size_t index = 0; index < count.value(); ++index) {
      at(index, copy);
      change(copy, index);
      std::ranges::copy(copy.values, stacked.values.data() + index * copy.values.size());
    }
  }

  /// How a message about one matrix starts: empty unless there are several.
  [[nodiscard]] std::string place_of(std::size_t index) const {
    return is_single() ? "" : "matrix " + std::to_string(index + 1) + " (from 1): ";
  }
};

}  // namespace ptxrt::cli
