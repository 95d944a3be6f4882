// Whether a computed Cholesky factor, or a solution by it, is right. All sums are in a wider type.
#pragma once

#include "matrix/matrix.hpp"

namespace ptxrt::matrix {

/// ||UᵀU - A|| / ||A|| in the Frobenius norm: exact up to n = 128, and beyond that estimated in
/// O(n²) from products with random vectors, always the same ones.
template <class T>
double factor_residual(const Matrix<T>& a, const Matrix<T>& u);

/// The error of `u` as a fraction of its tolerance, so that up to 1 is right. A and UᵀU - A are
/// scaled to give A a unit diagonal, and no row of the second may be longer than (n + 32) u times
/// the longest of the first, which is what summing in the worst order can lose. In float, the four
/// worst rows must also pass element by element, with the tolerances of DotProduct. Infinite unless
/// `u` is finite and upper triangular with a positive diagonal.
template <class T>
double factor_error_ratio(const Matrix<T>& a, const Matrix<T>& u);

/// The same for A X = B, with A scaled likewise. Each element of a column of A X - B may be
/// (3 n + 32) u times the largest in that column of |A||X|.
template <class T>
double solution_error_ratio(const Matrix<T>& a, const Matrix<T>& x, const Matrix<T>& b);

}  // namespace ptxrt::matrix
