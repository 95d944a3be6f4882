#include <algorithm>
#include <cmath>

#include "matrix/files.hpp"
#include "matrix/numbers.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

/// Removes the leading characters from '0' to `highest`, and counts them.
int take_digits(std::string_view& text, char highest = '9') {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= highest) ++count;
  text.remove_prefix(count);
  return static_cast<int>(count);
}

/// The exponent's value: 5 for "e+05", and -3 for "D-3".
int power_of(std::string_view exponent) {
  if (exponent.empty()) return 0;
  exponent.remove_prefix(exponent.substr(1).starts_with('+') ? 2 : 1);
  return support::parse_number<short>(exponent).value_or(0);
}

double binary_rounding(ElementType type, double value) {
  if (!type.is_real()) return 0;
  const auto half_unit = [value](int precision, int least_exponent) {
    const int exponent = value != 0 && std::isfinite(value) ? std::ilogb(value) : least_exponent;
    return std::ldexp(1.0, std::max(exponent, least_exponent) - precision);
  };
  if (type.bytes == 2) return half_unit(11, -14);
  return type.bytes == 4 ? half_unit(24, -126) : half_unit(53, -1022);
}

}  // namespace

bool drops_digits(std::string_view number, float value) {
  double written = 0;
  parse_value(number, written);
  if (written == value || !std::isfinite(written)) return false;

  const std::string_view mantissa = number.substr(0, number.find_first_of("eEdD"));
  const auto point = static_cast<int>(std::min(mantissa.find('.'), mantissa.size()));
  const auto last = static_cast<int>(mantissa.find_last_of("123456789"));
  const int place =
      power_of(number.substr(mantissa.size())) + point - last - (last < point ? 1 : 0);
  // More than half a unit, since the shortest spelling of a float is not always the nearest.
  return std::abs(written - value) > 0.75 * std::pow(10.0, place);
}

void Digits::observe(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  const int leading_zeros = take_digits(number, '0');
  const int whole = take_digits(number);
  if (number.starts_with('.')) number.remove_prefix(1);
  const int zeros_after_point = whole == 0 ? take_digits(number, '0') : 0;
  const int fraction = take_digits(number);
  const int decimals = zeros_after_point + fraction;
  if (leading_zeros + whole + decimals == 0) return;  // inf, nan

  has_decimals_ = has_decimals_ || decimals != 0;
  last_place_ = std::min(last_place_, power_of(number) - decimals);
  significant_ = std::max(significant_, whole + fraction);
}

double Digits::rounding(double value) const {
  if (stored_) return binary_rounding(*stored_, value);
  // Whole numbers alone, or one or two digits, were hardly rounded to that: they are exact, or have
  // printf's six digits without the zeros.
  const int significant =
      has_decimals_ && significant_ > 2 ? significant_ : std::max(significant_, 6);
  double place = has_decimals_ ? last_place_ : -400;
  if (value != 0 && std::isfinite(value)) {
    place = std::max(place, std::floor(std::log10(std::abs(value))) - significant + 1);
  }
  return 0.5 * std::pow(10.0, place);
}

}  // namespace ptxrt::matrix
