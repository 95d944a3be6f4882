#include "arithmetic/formats.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace ptxrt::emulator {
namespace {

/// A finite value without its sign: `magnitude` times two to the `exponent`.
struct Unpacked {
  std::uint64_t magnitude;
  int exponent;
};

/// The exponent of the last bit of a subnormal.
int lowest_exponent(FloatFormat format) { return 1 - format.bias() - format.fraction_bits; }

Unpacked unpack(FloatFormat format, std::uint64_t value) {
  const std::uint64_t fraction = value & ones(format.fraction_bits);
  const auto biased = static_cast<int>((value & format.infinity()) >> format.fraction_bits);
  if (biased == 0) return {fraction, lowest_exponent(format)};
  return {fraction + ones(format.fraction_bits) + 1, lowest_exponent(format) + biased - 1};
}

/// Whether this rounding always reduces the magnitude of an inexact value of this sign.
bool truncates(Rounding rounding, bool negative) {
  return rounding == Rounding::toward_zero ||
         rounding == (negative ? Rounding::up : Rounding::down);
}

std::uint64_t without_low_bits(std::uint64_t magnitude, int count, Rounding rounding,
                               bool negative) {
  if (count <= 0) return magnitude << -count;
  count = std::min(count, 65);  // Dropping more bits rounds the same way.
  const Uint128 unit = Uint128{1} << count;
  Uint128 rounding_bias = truncates(rounding, negative) ? 0 : unit - 1;
  if (rounding == Rounding::nearest_away) rounding_bias = unit / 2;
  if (rounding == Rounding::nearest_even)
    rounding_bias = unit / 2 - ((magnitude & unit) == 0 ? 1 : 0);
  return static_cast<std::uint64_t>((magnitude + rounding_bias) >> count);
}

}  // namespace

double FloatFormat::value_of(std::uint64_t value) const {
  if (*this == f64_format) return std::bit_cast<double>(value);
  if (exponent_bits == f32_format.exponent_bits) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(value << (32 - bits())));
  }
  const auto [magnitude, exponent] = unpack(*this, value);
  double size = std::ldexp(static_cast<double>(magnitude), exponent);
  if ((value & infinity()) == infinity()) size = std::numeric_limits<double>::infinity();
  if (is_nan(value)) size = std::numeric_limits<double>::quiet_NaN();
  return (value & sign()) != 0 ? -size : size;
}

std::uint64_t FloatFormat::rounded(double value, Rounding rounding) const {
  if (std::isnan(value)) return nan();
  if (std::isinf(value)) return value < 0 ? sign() | infinity() : infinity();
  const auto [magnitude, exponent] = unpack(f64_format, std::bit_cast<std::uint64_t>(value));
  return rounded(std::signbit(value), magnitude, exponent, rounding);
}

bool FloatFormat::underflows(double value, Rounding rounding) const {
  const std::uint64_t twice_smallest_normal = std::uint64_t{2} << fraction_bits;
  return (rounded(2 * value, rounding) & ~sign()) < twice_smallest_normal;
}

std::uint64_t FloatFormat::rounded(bool negative, std::uint64_t magnitude, int exponent,
                                   Rounding rounding) const {
  const std::uint64_t sign_bit = negative ? sign() : 0;
  if (magnitude == 0) return sign_bit;
  const int first_bit = exponent + 63 - std::countl_zero(magnitude);
  const int last_bit = std::max(first_bit - fraction_bits, lowest_exponent(*this));

  // The significand's leading bit, and any carry out of it, count towards the exponent.
  const auto biased = static_cast<std::uint64_t>(last_bit - lowest_exponent(*this));
  const std::uint64_t result = (biased << fraction_bits) +
                               without_low_bits(magnitude, last_bit - exponent, rounding, negative);
  return sign_bit | std::min(result, truncates(rounding, negative) ? infinity() - 1 : infinity());
}

}  // namespace ptxrt::emulator
