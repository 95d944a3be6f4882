// What the modifiers of floating-point instructions do, for every instruction that has them.
#pragma once

#include <algorithm>
#include <cmath>

#include "arithmetic/formats.hpp"
#include "instructions/lanewise.hpp"

namespace ptxrt::emulator {

// Bits of Instruction::mode. A family may define more, from bit `float_mode_bits` up.
constexpr std::uint32_t flush_to_zero = 1;
constexpr std::uint32_t saturate = 2;
constexpr std::uint32_t relu = 4;
constexpr std::uint32_t keep_nan = 8;
constexpr std::uint32_t xor_signs = 16;
constexpr unsigned float_mode_bits = 5;

inline std::uint32_t take_flag(Decoder& decoder, std::string_view modifier, std::uint32_t flag) {
  return decoder.take(modifier) ? flag : 0;
}

/// Whether the file is for sm_1x, which had no subnormal floats and fewer modifiers.
inline bool is_legacy(const Decoder& decoder) { return decoder.target().number < 20; }

inline std::uint32_t take_flush(Decoder& decoder) {
  return decoder.take(".ftz") || is_legacy(decoder) ? flush_to_zero : 0;
}

/// The modifiers of min and max.
inline std::uint32_t take_extremum_mode(Decoder& decoder) {
  const std::uint32_t signs = take_flag(decoder, ".xorsign", xor_signs);
  if (signs != 0 && !decoder.take(".abs")) decoder.unsupported();
  return signs | take_flag(decoder, ".NaN", keep_nan);
}

inline std::optional<Rounding> take_rounding(Decoder& decoder) {
  const auto choice = decoder.take_one_of({".rn", ".rz", ".rm", ".rp"});
  return choice ? std::optional(static_cast<Rounding>(*choice)) : std::nullopt;
}

/// Applies .ftz, which affects only floats.
template <class T>
T flushed(Mode mode, T value) {
  if constexpr (std::is_same_v<T, float>) {
    if (mode.has(flush_to_zero)) return from_bits<float>(f32_format.flushed(to_bits(value)));
  }
  return value;
}

/// Applies .sat and .relu.
template <class T>
T with_sat_and_relu(Mode mode, T value) {
  if (mode.has(saturate)) return value > 0 ? std::min(value, T{1}) : T{0};
  return mode.has(relu) && value <= 0 ? T{0} : value;
}

/// A result as the GPU stores it: saturated, flushed, and with one bit pattern for a float's NaN.
template <class T>
T stored_result(Mode mode, T value) {
  value = flushed(mode, with_sat_and_relu(mode, value));
  return std::is_same_v<T, float> && std::isnan(value) ? from_bits<T>(f32_format.nan()) : value;
}

/// The NaN that an f64 instruction gives: the first that is among `operands`, made quiet, or else
/// a new one.
inline double nan_from(std::initializer_list<double> operands) {
  constexpr std::uint64_t quiet = std::uint64_t{1} << 51U;
  for (const double operand : operands) {
    if (std::isnan(operand)) return from_bits<double>(to_bits(operand) | quiet);
  }
  return from_bits<double>(f64_format.sign() | f64_format.infinity() | quiet);
}

/// min or max. A NaN loses to a number, unless .NaN says otherwise, and -0 is less than +0.
template <bool Larger, class T>
T extremum(Mode mode, T a, T b) {
  if (mode.has(xor_signs)) {
    const T size = extremum<Larger>({mode.value & ~xor_signs}, std::abs(a), std::abs(b));
    return std::signbit(a) != std::signbit(b) ? -size : size;
  }
  if (std::isnan(a)) return mode.has(keep_nan) ? a : b;
  if (std::isnan(b)) return mode.has(keep_nan) ? b : a;
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return a_is_less == Larger ? b : a;
}

}  // namespace ptxrt::emulator
