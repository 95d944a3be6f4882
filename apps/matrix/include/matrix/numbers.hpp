// Numbers as text files have them.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

namespace ptxrt::matrix {

enum class NumberProblem { none, malformed, out_of_range };

/// "f32", "i8", "u64".
template <class T>
std::string type_name() {
  const char* kind = std::is_signed_v<T> ? "i" : "u";
  return (std::is_floating_point_v<T> ? "f" : kind) + std::to_string(8 * sizeof(T));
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
  if (const auto problem = convert_unusual_real(text, real); problem != NumberProblem::none) {
    return problem;
  }
  using Limits = std::numeric_limits<T>;
  if (real != std::trunc(real) || real < Limits::min() || real > Limits::max()) {
    return NumberProblem::out_of_range;
  }
  value = static_cast<T>(real);
  return NumberProblem::none;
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
