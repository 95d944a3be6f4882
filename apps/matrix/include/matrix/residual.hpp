// Verification of a Cholesky factor, and of a solution computed with it. All sums are in a wider
// type.
#pragma once

#include "matrix/matrix.hpp"

namespace ptxrt::matrix {

/// The relative residual ||UᵀU - A|| / ||A|| in the Frobenius norm. It is exact up to n = 128, and
/// beyond that estimated in O(n²) from products with fixed random vectors.
template <class T>
double factor_residual(const Matrix<T>& a, const Matrix<T>& u);

/// The error of `u` as a fraction of its tolerance: up to 1 is correct. With A and UᵀU - A scaled
/// to give A a unit diagonal, each row of UᵀU - A may have (n + 32) u times the largest row norm of
/// A, which is what the worst summation order can lose. In float, the four worst rows must also
/// pass element by element, with DotProduct's tolerances. Infinite unless `u` is finite and upper
/// triangular with a positive diagonal.
template <class T>
double factor_error_ratio(const Matrix<T>& a, const Matrix<T>& u);

/// The error of the solution of A X = B as a fraction of its tolerance: up to 1 is correct. With A
/// scaled to a unit diagonal, each element in a column of A X - B may be (3 n + 32) u times the
/// largest in that column of |A||X|.
template <class T>
double solution_error_ratio(const Matrix<T>& a, const Matrix<T>& x, const Matrix<T>& b);

/// A factor of product_residual(). A Matrix converts to one.
template <class T>
struct Factor {
  Factor(const Matrix<T>& stored, bool transposed = false)
      : matrix(stored), is_transposed(transposed) {}

  const Matrix<T>& matrix;
  bool is_transposed;
};

/// ||A B - C|| / (||A|| ||B||) in the Frobenius norm, estimated from products with fixed random
/// vectors. This is the quantity in LAPACK's tests of a solve and of an inverse. Without `c`, C is
/// the identity.
template <class T>
double product_residual(const Factor<T>& a, const Factor<T>& b, const Matrix<T>* c);

/// The error of A's inverse as a fraction of its tolerance: up to 1 is correct. With A scaled to a
/// unit diagonal, the product_residual() of A and the inverse may be (8 + sqrt(n)) u.
template <class T>
double inverse_error_ratio(const Matrix<T>& a, const Matrix<T>& inverse);

}  // namespace ptxrt::matrix
