// Number formats as run-time values, so that one routine serves every type and every pair of types.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ptxrt/ptx/declaration.hpp"

namespace ptxrt::emulator {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

constexpr std::uint64_t ones(unsigned count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

/// An integer type of 1 to 64 bits.
struct IntegerFormat {
  std::uint8_t bits;
  bool is_signed;

  [[nodiscard]] Int128 highest() const { return ones(is_signed ? bits - 1U : bits); }
  [[nodiscard]] Int128 lowest() const { return is_signed ? -highest() - 1 : 0; }

  /// The low bits of `value`, extended to 64.
  [[nodiscard]] std::uint64_t wrapped(std::uint64_t value) const {
    const std::uint64_t sign = is_signed ? std::uint64_t{1} << (bits - 1U) : 0;
    return ((value & ones(bits)) ^ sign) - sign;
  }

  [[nodiscard]] Int128 value_of(std::uint64_t value) const {
    return is_signed ? Int128{static_cast<std::int64_t>(wrapped(value))} : Int128{wrapped(value)};
  }

  /// Element `index` of those packed in `values`, counted from the low bits. For at most 32 bits.
  [[nodiscard]] std::int64_t element(std::uint64_t values, unsigned index) const {
    return static_cast<std::int64_t>(wrapped(values >> (index * bits)));
  }

  /// The nearest value that the format has, extended to 64 bits.
  [[nodiscard]] std::uint64_t clamped(Int128 value) const {
    return static_cast<std::uint64_t>(std::clamp(value, lowest(), highest()));
  }
};

inline bool is_integer(const ptx::Type& type) {
  using enum ptx::Type::Kind;
  return type.kind == signed_integer || type.kind == unsigned_integer;
}

inline IntegerFormat integer_format(const ptx::Type& type) {
  return {static_cast<std::uint8_t>(8 * type.size), type.kind == ptx::Type::Kind::signed_integer};
}

/// In the order of .rn, .rz, .rm, .rp and .rna.
enum class Rounding : std::uint8_t { nearest_even, toward_zero, down, up, nearest_away };

/// A binary format in the manner of IEEE 754, no wider than a double. Its values are passed as
/// their bits, with zeros above.
struct FloatFormat {
  std::uint8_t exponent_bits;
  std::uint8_t fraction_bits;

  [[nodiscard]] constexpr unsigned bits() const { return 1U + exponent_bits + fraction_bits; }
  [[nodiscard]] constexpr int bias() const { return static_cast<int>(ones(exponent_bits - 1U)); }
  [[nodiscard]] constexpr std::uint64_t sign() const { return std::uint64_t{1} << (bits() - 1); }
  [[nodiscard]] constexpr std::uint64_t one() const {
    return ones(exponent_bits - 1U) << fraction_bits;
  }
  [[nodiscard]] constexpr std::uint64_t infinity() const {
    return ones(exponent_bits) << fraction_bits;
  }

  /// The canonical NaN, which a GPU produces in every format but f64.
  [[nodiscard]] constexpr std::uint64_t nan() const { return sign() - 1; }

  [[nodiscard]] bool is_nan(std::uint64_t value) const { return (value & ~sign()) > infinity(); }

  /// A subnormal becomes a zero of the same sign.
  [[nodiscard]] std::uint64_t flushed(std::uint64_t value) const {
    return (value & infinity()) == 0 ? value & sign() : value;
  }

  /// The value as a double, which is exact except for a NaN's payload.
  [[nodiscard]] double value_of(std::uint64_t value) const;

  /// Rounds a double to this format. Any NaN becomes nan().
  [[nodiscard]] std::uint64_t rounded(double value, Rounding rounding = {}) const;

  /// Rounds `magnitude` times two to the `exponent` to this format.
  [[nodiscard]] std::uint64_t rounded(bool negative, std::uint64_t magnitude, int exponent,
                                      Rounding rounding) const;

  /// Whether .ftz flushes a result. The GPU asks this after rounding to full precision, so it also
  /// flushes some that would have rounded up to the smallest normal.
  [[nodiscard]] bool underflows(double value, Rounding rounding = {}) const;

  bool operator==(const FloatFormat&) const = default;
};

constexpr FloatFormat f16_format{5, 10};
constexpr FloatFormat bf16_format{8, 7};
constexpr FloatFormat tf32_format{8, 10};
constexpr FloatFormat f32_format{8, 23};
constexpr FloatFormat f64_format{11, 52};

/// The format of a floating-point type; for a packed type, that of each half.
inline FloatFormat float_format(const ptx::Type& type) {
  if (type.name.starts_with("bf16")) return bf16_format;
  if (type.name.starts_with("f16")) return f16_format;
  if (type.name == "tf32") return tf32_format;
  return type.size == sizeof(float) ? f32_format : f64_format;
}

inline bool is_packed(const ptx::Type& type) { return type.name.ends_with("x2"); }

}  // namespace ptxrt::emulator
