// A strip is 64 rows of a chunk, which a warpgroup holds and splits in its registers.
#pragma once

#include "magnitudes.cuh"

namespace ptxrt::ops::split {

/// A thread's share of a strip. The four lanes of a quad share two rows, which are x and y here.
struct Strip {
  float2 values[8][2];  ///< Entry [group][half] is at k = 4 group + lane % 4 + 32 half.
  float unscales[2];    ///< As in a ScaledTile.

  __device__ float value(unsigned r, unsigned i) const {
    return r == 0 ? values[i / 2][i % 2].x : values[i / 2][i % 2].y;
  }

  /// The range of the thread's values in one of its rows.
  __device__ Magnitudes magnitudes(unsigned r) const {
    Magnitudes range, other_chain;
#pragma unroll
    for (unsigned i = 0; i < 16; ++i) (i % 4 < 2 ? range : other_chain).include(value(r, i));
    range.include(other_chain);
    return range;
  }
};

/// The high and the low parts of a Strip, as wgmma's register operands.
struct SplitStrip {
  static constexpr unsigned steps = chunk_k / 16;

  /// FP16 pairs for each step of 16 values.
  using Halves = unsigned[steps][4];

  Halves high;
  Halves low;

  __device__ explicit SplitStrip(const Strip& strip, float low_gain = 1) {
    const float scales[] = {scale_of(strip.unscales[0]), scale_of(strip.unscales[1])};
#pragma unroll
    for (unsigned p = 0; p < 8; ++p) {
      const auto& [first, second] = strip.values[p];
      split_pair({first.x * scales[0], second.x * scales[0]}, high[p / 2][p % 2 * 2],
                 low[p / 2][p % 2 * 2], low_gain);
      split_pair({first.y * scales[1], second.y * scales[1]}, high[p / 2][p % 2 * 2 + 1],
                 low[p / 2][p % 2 * 2 + 1], low_gain);
    }
  }
};

}  // namespace ptxrt::ops::split
