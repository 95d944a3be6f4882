// A pivot's square root and the reciprocal of that, without a branch. Everything else waits for
// these two, and the library's sqrt and division would take four times as long.
#pragma once

namespace ptxrt::potrf {

/// Good to 20 bits, for subnormal values too.
__device__ inline float rough_rsqrt(float x) { return rsqrtf(x); }
__device__ inline double rough_rsqrt(double x) {
  const bool tiny = __double2hiint(x) < (1023 - 1000) << 20;
  double rough;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(tiny ? x * 0x1p100 : x));
  return __hiloint2double(__double2hiint(rough) + (tiny ? 50 << 20 : 0), 0);
}

/// Both are rounded as LAPACK's would be, but for rare near-ties. Both are NaN unless the pivot is
/// positive and finite, which is how a failure shows.
template <class Real>
struct Pivot {
  Real root;
  Real reciprocal;

  __device__ explicit Pivot(Real value) : reciprocal(rough_rsqrt(value)) {
    constexpr Real half = 0.5;
    root = value * reciprocal;
    if constexpr (sizeof(Real) == sizeof(double)) {
      const Real error = fma(-root, half * reciprocal, half);
      root = fma(root, error, root);
      reciprocal = fma(reciprocal, error, reciprocal);
    }
    root = fma(fma(-root, root, value), half * reciprocal, root);
    reciprocal = fma(fma(-root, reciprocal, Real{1}), reciprocal, reciprocal);
  }
};

}  // namespace ptxrt::potrf
