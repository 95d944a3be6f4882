// The three products where a tile is wide.
#pragma once

#include "gemm/split_wgmma.cuh"
#include "guard.cuh"

namespace ptxrt::ops::split {

/// A cross term with a wide tile's low parts is too large by their gain, so such terms go first,
/// and then their sum is scaled down. Each of the three functions starts one term's wgmmas; the
/// first overwrites `partial`, and has a wide tile's low parts.
template <class First, class Second, class Highs>
__device__ inline void multiply_wide(Fragment& partial, bool are_both_wide, First first,
                                     Second second, Highs highs) {
  const auto multiply = [&](auto with_gain, auto without) {
    hopper::wgmma_fence();
    with_gain();
    hopper::wgmma_commit_and_wait(partial);
#pragma unroll
    for (unsigned e = 0; e < 64; ++e) partial[e] *= 1 / wide_low_gain;
    hopper::fence_registers(partial);
    hopper::wgmma_fence();
    without();
    hopper::wgmma_commit_and_wait(partial);
  };
  if (are_both_wide) {
    multiply([&] { first(), second(); }, highs);
  } else {
    multiply(first, [&] { second(), highs(); });
  }
}

}  // namespace ptxrt::ops::split
