#include "matrix/lapack.hpp"

#include <lapacke.h>

#include <algorithm>
#include <cmath>

#include "support/activity.hpp"

namespace ptxrt::matrix {

template <class T>
std::optional<std::size_t> factor_by_lapack(Matrix<T>& a) {
  const support::Activity activity("factoring with LAPACK");
  // Column-major lower is the same memory, and spares LAPACKE a transposed copy.
  const auto n = static_cast<lapack_int>(a.rows);
  lapack_int failed = 0;
  if constexpr (std::is_same_v<T, float>) {
    failed = LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'L', n, a.values.data(), std::max(n, 1));
  } else {
    failed = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, a.values.data(), std::max(n, 1));
  }
  for (std::size_t i = 0; i < a.rows; ++i) {
    // The reference LAPACK stops at a NaN, but OpenBLAS goes on.
    if (i + 1 == static_cast<std::size_t>(failed) || !std::isfinite(a(i, i))) return i + 1;
    std::fill(&a(i, 0), &a(i, i), T{0});
  }
  return std::nullopt;
}

template std::optional<std::size_t> factor_by_lapack(Matrix<float>&);
template std::optional<std::size_t> factor_by_lapack(Matrix<double>&);

}  // namespace ptxrt::matrix
