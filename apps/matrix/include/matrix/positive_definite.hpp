// Symmetric positive-definite matrices to try a factorisation on.
#pragma once

#include <functional>
#include <string_view>

#include "matrix/matrix.hpp"

namespace ptxrt::matrix {

/// Entries in [-1, 1) around a diagonal of 2 sqrt(n), in O(n²). The eigenvalues of the rest reach
/// about 1.15 sqrt(n), so the diagonal is large enough without hiding it.
template <class T>
Matrix<T> random_positive_definite(std::size_t n, std::uint64_t seed);

/// Gives XᵀX.
using GramProduct = std::function<Matrix<double>(const Matrix<double>& x)>;

/// XᵀX for a random X whose rows shrink geometrically, shifted so that the condition number is
/// about `condition`. The product is OpenBLAS's unless another is given.
template <class T>
Matrix<T> gram_matrix(std::size_t n, double condition, std::uint64_t seed,
                      const GramProduct& product = {});

/// exp(-|p - q|² / 2 width²) for n random points in the unit square, shifted likewise.
template <class T>
Matrix<T> gaussian_kernel_matrix(std::size_t n, double width, double condition, std::uint64_t seed);

/// D A D, where D goes geometrically from `first` to `last`.
template <class T>
Matrix<T> graded(Matrix<T> a, double first, double last);

template <class T>
struct TrialKind {
  std::string_view name;
  Matrix<T> (*make)(std::size_t n, const GramProduct& product);
};

/// Those that the tests and the benchmark go through, up to the worst condition that T can take.
/// The first is the one to time.
template <class T>
std::vector<TrialKind<T>> trial_kinds();

}  // namespace ptxrt::matrix
