// The three products of the FP16 split, by wgmma.
#pragma once

#include "common/wgmma.cuh"

namespace ptxrt::ops::split {

using hopper::MatrixDescriptor;

/// Starts the wgmmas that add the product of two planes to `partial`, over K values. With
/// `Overwrites`, the product replaces it.
template <unsigned K, bool Overwrites = false, int Count>
__device__ inline void start_plane_wgmmas(float (&partial)[Count], MatrixDescriptor a,
                                          MatrixDescriptor b) {
  constexpr unsigned step_bytes = 16 * 2;
  Overwrites ? hopper::wgmma_set(partial, a, b) : hopper::wgmma_add(partial, a, b);
#pragma unroll
  for (unsigned at = step_bytes; at < K * 2; at += step_bytes)
    hopper::wgmma_add(partial, a + at, b + at);
}

/// Starts the wgmmas for partial = a.low b.high + a.high b.low + a.high b.high, over K values. The
/// tensor cores truncate as they add, so the small cross terms go first, while the sum is still
/// small.
template <unsigned K, unsigned PlaneBytes, int Count>
__device__ inline void start_split_wgmmas(float (&partial)[Count], MatrixDescriptor a,
                                          MatrixDescriptor b) {
  start_plane_wgmmas<K, true>(partial, a + PlaneBytes, b);
  start_plane_wgmmas<K>(partial, a, b + PlaneBytes);
  start_plane_wgmmas<K>(partial, a, b);
}

}  // namespace ptxrt::ops::split
