// The errors of an FP64 product, against sums of twice its precision. Unlike the tests,
// exact_sums.cpp is optimised.
#pragma once

#include "matrix/matrix.hpp"

namespace ptxrt::test {

struct ExactErrors {
  double relative;  ///< In the Frobenius norm, over the finite elements.

  /// The largest error of an element, as a fraction of (k + 16) u |A||B| plus underflow. It is
  /// infinite if an Inf or a NaN is not where IEEE arithmetic puts it.
  double bound_share;
};

ExactErrors exact_errors(const matrix::Matrix<double>& a, const matrix::Matrix<double>& b,
                         const matrix::Matrix<double>& c);

}  // namespace ptxrt::test
