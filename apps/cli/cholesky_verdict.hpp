// The checks of `ptxrt cholesky`, and how it reports them.
#pragma once

#include "command.hpp"
#include "matrix_batch.hpp"
#include "ptxrt/kernels/cholesky.hpp"

namespace ptxrt::cli {

template <class T>
struct CholeskyProblem {
  MatrixBatch<T> a;
  std::optional<MatrixBatch<T>> b;
};

/// If a pivot failed, there are only the results.
template <class T>
struct Factorisation {
  std::vector<CholeskyResult> results{};  ///< One for each matrix.
  MatrixBatch<T> u{};
  std::optional<MatrixBatch<T>> x{};
  std::optional<MatrixBatch<T>> inverse{};

  [[nodiscard]] bool has_failed() const {
    return std::ranges::any_of(results,
                               [](const auto& each) { return each.failed_pivot.has_value(); });
  }
};

/// Checks every matrix, prints the outcome, sets its JSON keys, and returns whether all is correct.
template <class T>
bool verify_cholesky(const CholeskyProblem<T>& problem, const Factorisation<T>& found,
                     Output& output);

}  // namespace ptxrt::cli
