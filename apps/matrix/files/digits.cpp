#include <algorithm>
#include <cmath>

#include "matrix/files.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {

void Digits::observe(std::string_view number) {
  const auto mantissa = number.substr(0, number.find_first_of("eEdD"));
  if (mantissa.find_first_of("0123456789") == std::string_view::npos) return;  // inf, nan
  auto exponent = number.substr(std::min(mantissa.size() + 1, number.size()));
  support::consume(exponent, "+");

  const auto point = mantissa.find('.');
  const auto decimals = point == std::string_view::npos ? 0 : mantissa.size() - point - 1;
  has_decimals_ = has_decimals_ || decimals != 0;
  const int power = support::parse_number<short>(exponent).value_or(0);
  last_place_ = std::min(last_place_, power - static_cast<int>(decimals));

  const auto from_first =
      mantissa.substr(std::min(mantissa.find_first_of("123456789"), mantissa.size()));
  const auto significant = from_first.size() - (support::contains(from_first, ".") ? 1 : 0);
  significant_ = std::max(significant_, static_cast<int>(significant));
}

double Digits::rounding(double value) const {
  // Whole numbers alone were hardly rounded to that: they are exact, or have printf's six digits.
  const int significant = has_decimals_ ? significant_ : std::max(significant_, 6);
  double place = has_decimals_ ? last_place_ : -400;
  if (value != 0 && std::isfinite(value)) {
    place = std::max(place, std::floor(std::log10(std::abs(value))) - significant + 1);
  }
  return 0.5 * std::pow(10.0, place);
}

}  // namespace ptxrt::matrix
