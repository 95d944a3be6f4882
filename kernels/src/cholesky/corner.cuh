// The 8 x 8 of a diagonal tile that a strip is divided by, in one thread's registers. Everything
// else waits for its chain of pivots, so that has no branch, no shuffle and no division.
#pragma once

#include "../matmul/output.cuh"
#include "layout.hpp"

namespace ptxrt::potrf {

template <class Real>
using Rows = Real (*)[tile_pitch];

/// Good to 20 bits. A subnormal value counts as zero.
__device__ inline float rough_rsqrt(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
__device__ inline double rough_rsqrt(double x) {
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}

/// Both are rounded as LAPACK's would be, but for rare near-ties. Both are NaN unless the pivot is
/// positive and finite, which is how a failure shows.
template <class Real>
struct Pivot {
  Real root;
  Real reciprocal;

  /// `lift` is a power of two, whose square keeps the value from being subnormal.
  __device__ Pivot(Real value, Real lift) : reciprocal(rough_rsqrt(value * lift * lift) * lift) {
    const Real half = reciprocal / 2;
    root = value * reciprocal;
    if constexpr (sizeof(Real) == sizeof(double)) {
      const Real error = fma(-root, half, 0.5);
      root = fma(root, error, root);
      reciprocal = fma(reciprocal, error, reciprocal);
    }
    root = fma(fma(-root, root, value), half, root);
    reciprocal = fma(fma(-root, reciprocal, Real{1}), reciprocal, reciprocal);
  }
};

/// Once it is factored, its diagonal holds reciprocals.
template <class Real>
struct Corner {
  using Diagonal = gemm::Run<Real, strip_rows>;

  Real values[strip_rows][strip_rows];

  __device__ Corner(Rows<Real> strip, int left) {
    constexpr int run = 16 / sizeof(Real);
#pragma unroll
    for (int i = 0; i < strip_rows; ++i) {
#pragma unroll
      for (int j = i / run * run; j < strip_rows; j += run) {
        const auto some = reinterpret_cast<const gemm::Run<Real, run>&>(strip[i][left + j]);
#pragma unroll
        for (int e = 0; e < run; ++e) values[i][j + e] = some.values[e];
      }
    }
  }

  /// Whether a pivot might turn out subnormal.
  __device__ bool is_tiny() const {
    bool any = false;
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) any |= values[k][k] < tiny;
    return any;
  }

  /// Returns U's diagonal.
  template <bool Tiny>
  __device__ Diagonal factor() {
    Diagonal roots;
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) {
      const Pivot<Real> pivot(values[k][k], Tiny && values[k][k] < tiny ? Real{0x1p40} : 1);
      roots.values[k] = pivot.root;
      values[k][k] = pivot.reciprocal;
#pragma unroll
      for (int j = k + 1; j < strip_rows; ++j) {
        values[k][j] *= pivot.reciprocal;
#pragma unroll
        for (int i = k + 1; i <= j; ++i)
          values[i][j] = fma(-values[k][i], values[k][j], values[i][j]);
      }
    }
    return roots;
  }

  __device__ void substitute(Real (&column)[strip_rows]) const {
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) {
      column[k] *= values[k][k];
#pragma unroll
      for (int i = k + 1; i < strip_rows; ++i) column[i] = fma(-values[k][i], column[k], column[i]);
    }
  }

 private:
  /// So far above the subnormals that only rounding noise could fall from here to there.
  static constexpr Real tiny = sizeof(Real) == sizeof(float) ? 0x1p-60 : 0x1p-900;
};

}  // namespace ptxrt::potrf
