// What the scaling needs to know of the values that it scales.
#pragma once

#include "gemm/magnitude.cuh"
#include "guard.cuh"

namespace ptxrt::ops::split {

/// The larger magnitude, or NaN if either value is NaN.
__device__ inline float max_magnitude(float x, float y) {
  float larger;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(fabsf(x)), "f"(fabsf(y)));
  return larger;
}

/// The range of some values' magnitudes.
struct Magnitudes {
  unsigned largest = 0;     ///< A float's bits, in which NaN is above Inf.
  unsigned smallest = ~0U;  ///< The least nonzero_rank().

  __device__ void include(float value) {
    largest = __float_as_uint(max_magnitude(__uint_as_float(largest), value));
    smallest = min(smallest, gemm::nonzero_rank(value));
  }

  __device__ void include(Magnitudes other) {
    largest = max(largest, other.largest);
    smallest = min(smallest, other.smallest);
  }

  /// Includes the values of this lane's group of adjacent lanes.
  template <int Lanes>
  __device__ void include_lanes() {
    if constexpr (Lanes == 32) {
      *this = {__reduce_max_sync(~0U, largest), __reduce_min_sync(~0U, smallest)};
    } else {
#pragma unroll
      for (int other = 1; other < Lanes; other *= 2)
        include({__shfl_xor_sync(~0U, largest, other), __shfl_xor_sync(~0U, smallest, other)});
    }
  }

  __device__ int exponent() const { return scale_exponent(largest); }
  __device__ bool is_finite() const { return isfinite(__uint_as_float(largest)); }

  /// Whether a value that is not zero lies more than `binades` below the largest one's binade. A
  /// power of two counts as being in the binade below it.
  __device__ bool spans(int binades) const { return (smallest >> 24) + binades < largest >> 23; }

  /// Whether the values suit a plain tile's single scale. Zeros alone do.
  __device__ bool are_plain(int plain_binades) const {
    return (largest == 0) | ((abs(exponent()) <= max_plain_exponent) & !spans(plain_binades));
  }

  /// The entry of ScaledTile::unscales for a row with its own scale.
  __device__ float row_unscale() const {
    const float unscale = largest == 0 ? 0 : power_of_two(-exponent());
    return spans(faint_binades) || exponent() > max_safe_exponent ? 0 - unscale : unscale;
  }
};

}  // namespace ptxrt::ops::split
