// Parsing of the numbers in text files.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include "matrix/element_type.hpp"

namespace ptxrt::matrix {

enum class NumberProblem { none, malformed, out_of_range };

/// The name of T: "f32", "i8", "u64".
template <class T>
std::string type_name() {
  return ElementType::of<T>().name();
}

/// Converts `wide` to T. Rounding is allowed for a floating-point T, and is out_of_range for an
/// integer.
template <class T>
NumberProblem narrow(long double wide, T& value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_floating_point_v<T>) {
    value = static_cast<T>(wide);
    return std::isinf(value) && !std::isinf(wide) ? NumberProblem::out_of_range
                                                  : NumberProblem::none;
  } else {
    if (!(wide >= Limits::min() && wide <= Limits::max())) return NumberProblem::out_of_range;
    value = static_cast<T>(wide);
    return value == wide ? NumberProblem::none : NumberProblem::out_of_range;
  }
}

namespace detail {

template <class T>
NumberProblem convert(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size() || text.empty()) return NumberProblem::malformed;
  return error == std::errc{} ? NumberProblem::none : NumberProblem::out_of_range;
}

/// Clinger's fast path for short decimals such as "-12.5": the digits and the power of ten are both
/// exact in T, so one division rounds correctly. With std::from_chars or fast_float alone, a file
/// of short numbers is read 20% to 40% slower.
template <std::floating_point T>
inline bool convert_common(std::string_view text, T& value) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  constexpr std::size_t longest = sizeof(T) == 4 ? 8 : 16;  // 10^7 < 2^24 and 10^15 < 2^53
  if (text.empty() || text.size() > longest) return false;

  std::int64_t digits = 0;
  const auto take_digits = [&](std::size_t at) {
    for (; at < text.size() && text[at] >= '0' && text[at] <= '9'; ++at) {
      digits = 10 * digits + (text[at] - '0');
    }
    return at;
  };
  const std::size_t point = take_digits(0);
  const bool has_point = point != 0 && point < text.size() && text[point] == '.';
  if ((has_point ? take_digits(point + 1) : point) != text.size()) return false;

  static constexpr std::array<double, 16> powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  value = static_cast<T>(digits) * static_cast<T>(1 - 2 * negative);
  if (has_point) value /= static_cast<T>(powers[text.size() - point - 1]);
  return true;
}

template <std::integral T>
inline bool convert_common(std::string_view text, T& value) {
  return convert(text, value) == NumberProblem::none;
}

/// Parses what std::from_chars refuses: a plus sign, Fortran's 1D5, and values that underflow.
template <class T>
NumberProblem convert_unusual_real(std::string_view text, T& value) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  thread_local std::string plain;  // reused, since a Fortran file's numbers all come here
  plain = text;
  for (char& c : plain) c = c == 'd' || c == 'D' ? 'e' : c;
  const NumberProblem problem = convert(plain, value);
  if (problem != NumberProblem::out_of_range) return problem;

  const double rough = std::strtod(plain.c_str(), nullptr);
  if (std::abs(rough) >= 1) return problem;
  value = static_cast<T>(rough);
  return NumberProblem::none;
}

/// Parses an integer that is written as 3.0, 1e3 or +3.
template <class T>
NumberProblem convert_unusual_integer(std::string_view text, T& value) {
  long double real = 0;
  const NumberProblem problem = convert_unusual_real(text, real);
  return problem == NumberProblem::none ? narrow(real, value) : problem;
}

template <class T>
[[gnu::noinline]] NumberProblem convert_rest(std::string_view text, T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (convert(text, value) == NumberProblem::none) return NumberProblem::none;
    return convert_unusual_real(text, value);
  } else {
    return convert_unusual_integer(text, value);
  }
}

}  // namespace detail

template <class T>
inline NumberProblem parse_value(std::string_view text, T& value) {
  return detail::convert_common(text, value) ? NumberProblem::none
                                             : detail::convert_rest(text, value);
}

}  // namespace ptxrt::matrix
