// Numbers as text files have them.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include "matrix/element_type.hpp"

namespace ptxrt::matrix {

enum class NumberProblem { none, malformed, out_of_range };

/// "f32", "i8", "u64".
template <class T>
std::string type_name() {
  return ElementType::of<T>().name();
}

/// Converts `wide`, which holds any element type exactly. A real type may round it; an integer type
/// may not.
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

/// What std::from_chars does not take: a plus sign, Fortran's 1D5, and values that underflow.
template <class T>
NumberProblem convert_unusual_real(std::string_view text, T& value) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  std::string plain(text);
  if (const auto d = plain.find_first_of("dD"); d != std::string::npos) plain[d] = 'e';
  const NumberProblem problem = convert(plain, value);
  if (problem != NumberProblem::out_of_range) return problem;

  const double rough = std::strtod(plain.c_str(), nullptr);
  if (std::abs(rough) >= 1) return problem;
  value = static_cast<T>(rough);
  return NumberProblem::none;
}

/// An integer written as 3.0, 1e3 or +3.
template <class T>
NumberProblem convert_unusual_integer(std::string_view text, T& value) {
  long double real = 0;
  const NumberProblem problem = convert_unusual_real(text, real);
  return problem == NumberProblem::none ? narrow(real, value) : problem;
}

}  // namespace detail

template <class T>
NumberProblem parse_value(std::string_view text, T& value) {
  if (detail::convert(text, value) == NumberProblem::none) return NumberProblem::none;
  if constexpr (std::is_floating_point_v<T>) {
    return detail::convert_unusual_real(text, value);
  } else {
    return detail::convert_unusual_integer(text, value);
  }
}

}  // namespace ptxrt::matrix
