#pragma once

#include <optional>

#include "matrix/matrix.hpp"

namespace ptxrt::matrix {

/// A = UᵀU by LAPACK's potrf, in place, with the lower triangle zeroed. Returns the pivot that
/// failed, from 1, if one did.
template <class T>
std::optional<std::size_t> factor_by_lapack(Matrix<T>& a);

}  // namespace ptxrt::matrix
