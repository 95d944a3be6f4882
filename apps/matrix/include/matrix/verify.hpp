// Whether a computed product is right.
#pragma once

#include <optional>

#include "matrix/files.hpp"
#include "matrix/matrix.hpp"

namespace ptxrt::matrix {

/// A B in double, by OpenBLAS.
template <class T>
Matrix<double> reference_product(const Matrix<T>& a, const Matrix<T>& b);

struct Mismatch {
  std::size_t row;  ///< From 0.
  std::size_t column;
  double actual;
  double expected;
  double tolerance;
};

struct Verdict {
  std::optional<Mismatch> first_bad{};
  std::size_t bad_count = 0;
  double worst_ratio = 0;  ///< The largest error, as a fraction of its tolerance.

  [[nodiscard]] bool correct() const { return !first_bad; }
};

/// Compares `c` with `expected`, element by element. An element may be off by (K + 16) u |A||B|,
/// which bounds what any order of summing in T can lose; by underflow; and, if `expected` comes
/// from a file with these `digits`, by what writing it lost. Inf and NaN must match.
template <class T>
Verdict verify_product(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c,
                       const Matrix<double>& expected, const std::optional<Digits>& digits = {});

/// The two halves of verify_product(), for a product that is never in one place: |A||B|, which can
/// be summed over parts of K, and the comparison.
template <class T>
Matrix<double> product_of_magnitudes(const Matrix<T>& a, const Matrix<T>& b);
template <class T>
Verdict compare_product(const Matrix<T>& c, const Matrix<double>& expected,
                        const Matrix<double>& bounds, std::size_t k,
                        const std::optional<Digits>& digits);

/// ||actual - expected|| / ||expected||, in the Frobenius norm.
template <class T>
double relative_error(std::span<const T> actual, std::span<const double> expected);

}  // namespace ptxrt::matrix
