// Scales values by a power of two, and splits them into a high and a low FP16 part.
#pragma once

#include "gemm/split_layout.hpp"

namespace ptxrt::ops::split {

/// 2^exponent, for exponents from -126 to 127.
__device__ inline float power_of_two(int exponent) {
  return __int_as_float((exponent + 127) << 23);
}

/// The exponent that scales a largest magnitude (amax) into [2^14, 2^15), just under FP16's limit.
/// An amax that would need more than 2^126 stays lower.
__device__ inline int scale_exponent(unsigned amax_bits) {
  return min(14 - (static_cast<int>(amax_bits >> 23) - 127), 126);
}

/// Rounds two floats to FP16, the first into the lower half.
__device__ inline unsigned to_halves(float2 pair) {
  unsigned halves;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(pair.y), "f"(pair.x));
  return halves;
}

__device__ inline float2 from_halves(unsigned halves) {
  float2 pair;
  asm("{ .reg .f16 x, y; mov.b32 {x, y}, %2; cvt.f32.f16 %0, x; cvt.f32.f16 %1, y; }"
      : "=f"(pair.x), "=f"(pair.y)
      : "r"(halves));
  return pair;
}

__device__ inline unsigned multiply_halves(unsigned halves, unsigned factors) {
  asm("mul.rn.f16x2 %0, %0, %1;" : "+r"(halves) : "r"(factors));
  return halves;
}

/// pair = high + low / low_gain, as nearly as FP16 allows.
__device__ inline void split_pair(float2 pair, unsigned& high, unsigned& low, float low_gain = 1) {
  high = to_halves(pair);
  const float2 kept = from_halves(high);
  low = to_halves({(pair.x - kept.x) * low_gain, (pair.y - kept.y) * low_gain});
}

/// Splits `value(0)` to `value(7)`, and writes them as one 16-byte vector of a packed tile's row.
template <class Value>
__device__ inline void pack_vector(unsigned char* packed_tile, unsigned row, unsigned vector,
                                   Value value, float low_gain = 1) {
  unsigned high[4], low[4];
#pragma unroll
  for (unsigned i = 0; i < 4; ++i)
    split_pair({value(2 * i), value(2 * i + 1)}, high[i], low[i], low_gain);
  unsigned char* destination = packed_tile + swizzled(row, vector * 16);
  *reinterpret_cast<uint4*>(destination) = {high[0], high[1], high[2], high[3]};
  *reinterpret_cast<uint4*>(destination + plane_bytes) = {low[0], low[1], low[2], low[3]};
}

}  // namespace ptxrt::ops::split
