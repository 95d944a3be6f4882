// What .ftz and .sat do, for every instruction that has them.
#pragma once

#include <algorithm>
#include <cmath>

#include "emulator/instructions/lanewise.hpp"

namespace ptxrt::emulator {

// Bits of Instruction::mode; a family may use those above.
constexpr std::uint32_t flush_to_zero = 1;
constexpr std::uint32_t saturate = 2;
constexpr unsigned real_mode_bits = 2;

inline std::uint32_t take_real_mode(Decoder& decoder) {
  return (decoder.take(".ftz") ? flush_to_zero : 0) | (decoder.take(".sat") ? saturate : 0);
}

/// .ftz applies to floats only.
template <class T>
T flushed(Mode mode, T value) {
  if constexpr (std::is_same_v<T, float>) {
    if ((mode.value & flush_to_zero) != 0 && std::fpclassify(value) == FP_SUBNORMAL) {
      return std::copysign(0.0F, value);
    }
  }
  return value;
}

/// A result as the GPU stores it: saturated, flushed, and with one bit pattern for a float's NaN.
template <class T>
T finished(Mode mode, T value) {
  if ((mode.value & saturate) != 0) value = value > 0 ? std::min(value, T{1}) : T{0};
  if (std::is_same_v<T, float> && std::isnan(value)) return from_bits<T>(0x7FFFFFFF);
  return flushed(mode, value);
}

}  // namespace ptxrt::emulator
