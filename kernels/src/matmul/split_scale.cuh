// The power of two by which a line is scaled before it is split.
#pragma once

#include "split_layout.hpp"

namespace ptxrt::split {

/// Scaled values below this are faint: their low part falls under FP16's last place, 2^-24.
constexpr float faint_below = 0x1p-2F;

/// The most that rounding a faint value to the two parts can change it.
constexpr float faint_error = 0x1p-25F;

/// 2^exponent, for exponents from -126 to 127.
__device__ inline float power_of_two(int exponent) {
  return __int_as_float((exponent + 127) << 23);
}

/// The exponent that brings a line's peak into [2^14, 2^15), just under FP16's limit. A line that
/// would need more than 2^126 stays lower, and more of its values count as faint.
__device__ inline int scale_exponent(unsigned peak_bits) {
  return min(14 - (static_cast<int>(peak_bits >> 23) - 127), 126);
}

}  // namespace ptxrt::split
