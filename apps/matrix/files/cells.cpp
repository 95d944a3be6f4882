#include "cells.hpp"

#include <algorithm>
#include <array>

#include "matrix/numbers.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

/// In UTF-8, bytes from C3 start letters, but for E2 and EF: signs, and full-width digits.
bool starts_letter(unsigned char c) {
  const bool is_ascii_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  return is_ascii_letter || (c >= 0xC3 && c != 0xE2 && c != 0xEF);
}

}  // namespace

bool stands_for_missing_value(std::string_view cell) {
  constexpr std::array<std::string_view, 8> marks{"na", "n/a", "null", "none",
                                                  "-",  "?",   "true", "false"};
  return (cell.size() > 1 && cell[0] == '#') ||
         std::ranges::count(marks, support::lower_case(cell)) != 0;
}

bool is_number(std::string_view cell) {
  double value = 0;
  return parse_value(support::replaced(std::string(cell), ",", "."), value) !=
         NumberProblem::malformed;
}

bool is_label(std::string_view cell) {
  if (cell.empty() || is_number(cell) || stands_for_missing_value(cell)) return false;
  const auto first_digit = cell.find_first_of("0123456789");
  if (first_digit == std::string_view::npos) return true;
  constexpr int letters_of_a_word = 4;  // more than a unit or an exponent has
  return std::ranges::any_of(cell.substr(0, first_digit), starts_letter) ||
         std::ranges::count_if(cell, starts_letter) >= letters_of_a_word;
}

}  // namespace ptxrt::matrix
