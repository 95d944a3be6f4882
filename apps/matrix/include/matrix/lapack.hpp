#pragma once

#include <optional>

#include "matrix/matrix.hpp"

namespace ptxrt::matrix {

/// Factors A = UᵀU in place with LAPACK's potrf, and zeroes the lower triangle. If a pivot fails,
/// returns its position, counted from 1.
template <class T>
std::optional<std::size_t> factor_by_lapack(Matrix<T>& a);

}  // namespace ptxrt::matrix
