// Symmetric positive-definite test matrices for Cholesky.
#pragma once

#include <functional>
#include <string_view>

#include "matrix/matrix.hpp"

namespace ptxrt::matrix {

/// A matrix with off-diagonal entries in [-1, 1) and 2 sqrt(n) on the diagonal, made in O(n²). The
/// off-diagonal part has eigenvalues up to about 1.15 sqrt(n), so the diagonal makes the matrix
/// positive definite without dominating it.
template <class T>
Matrix<T> random_positive_definite(std::size_t n, std::uint64_t seed);

/// Computes the Gram matrix XᵀX (SYRK).
using GramProduct = std::function<Matrix<double>(const Matrix<double>& x)>;

/// The Gram matrix XᵀX of a random X whose rows shrink geometrically, with a diagonal shift that
/// makes the condition number about `condition`. OpenBLAS computes XᵀX unless `product` is given.
template <class T>
Matrix<T> gram_matrix(std::size_t n, double condition, std::uint64_t seed,
                      const GramProduct& product = {});

/// The matrix exp(-|p - q|² / 2 width²) of n random points in the unit square, with a diagonal
/// shift that makes the condition number about `condition`.
template <class T>
Matrix<T> gaussian_kernel_matrix(std::size_t n, double width, double condition, std::uint64_t seed);

/// Like gaussian_kernel_matrix(), with the Matérn kernel of smoothness 3/2.
template <class T>
Matrix<T> matern_matrix(std::size_t n, double width, double condition, std::uint64_t seed);

/// The graded matrix D A D, where the diagonal of D runs geometrically from `first` to `last`.
template <class T>
Matrix<T> graded(Matrix<T> a, double first, double last);

template <class T>
struct TrialKind {
  std::string_view name;
  Matrix<T> (*make)(std::size_t n, const GramProduct& product);
};

/// The kinds of matrix that the tests and the benchmark use, up to the worst condition number that
/// T can factor. Benchmarks time the first kind.
template <class T>
std::vector<TrialKind<T>> trial_kinds();

}  // namespace ptxrt::matrix
