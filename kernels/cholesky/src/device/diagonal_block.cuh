// The 8 x 8 block on a strip's diagonal, factored in one thread's registers. Its chain of pivots is
// the critical path of the whole factorisation, so it has no branch, no shuffle and no division.
#pragma once

#include "common/vector.cuh"
#include "layout.hpp"

namespace ptxrt::ops::potrf {

template <class Real>
using Rows = Real (*)[tile_pitch];

/// A reciprocal square root that is accurate to 20 bits. A subnormal value counts as zero.
__device__ inline float rough_rsqrt(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
__device__ inline double rough_rsqrt(double x) {
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}

/// A pivot's square root and that root's reciprocal, rounded as LAPACK's would be except in rare
/// near-ties. Both are NaN unless the pivot is positive and finite, which is how a failure shows.
template <class Real>
struct Pivot {
  Real root;
  Real reciprocal;

  /// A diagonal element above this bound can become subnormal only through rounding noise.
  static constexpr Real tiny = sizeof(Real) == sizeof(float) ? 0x1p-60 : 0x1p-900;

  static __device__ Real scale_for(Real value) { return value < tiny ? Real{0x1p40} : 1; }

  /// `scale` is a power of two whose square lifts `value` out of the subnormal range.
  __device__ Pivot(Real value, Real scale)
      : reciprocal(rough_rsqrt(value * scale * scale) * scale) {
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

/// After factor(), the diagonal of `values` holds the reciprocals of the roots.
template <class Real>
struct DiagonalBlock {
  using Diagonal = Vector<Real, strip_rows>;

  Real values[strip_rows][strip_rows];

  __device__ DiagonalBlock(Rows<Real> strip, int left) {
    constexpr int vector = 16 / sizeof(Real);
#pragma unroll
    for (int i = 0; i < strip_rows; ++i) {
#pragma unroll
      for (int j = i / vector * vector; j < strip_rows; j += vector) {
        const auto some = reinterpret_cast<const Vector<Real, vector>&>(strip[i][left + j]);
#pragma unroll
        for (int e = 0; e < vector; ++e) values[i][j + e] = some.values[e];
      }
    }
  }

  /// Whether a pivot might turn out subnormal.
  __device__ bool is_tiny() const {
    bool any = false;
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) any |= values[k][k] < Pivot<Real>::tiny;
    return any;
  }

  /// Factors the block in place, and returns U's diagonal.
  template <bool Tiny>
  __device__ Diagonal factor() {
    Diagonal roots;
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) {
      const Pivot<Real> pivot(values[k][k], Tiny ? Pivot<Real>::scale_for(values[k][k]) : 1);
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
};

}  // namespace ptxrt::ops::potrf
