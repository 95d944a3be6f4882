#include "decimal_mark.hpp"

#include <algorithm>

#include "cells.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

using support::format;

/// Whether the mark could be a thousands separator: "12,345", but not "0,345", "1234,567" or
/// "12,34".
bool could_group_thousands(std::string_view before, std::string_view after) {
  if (before.starts_with('-') || before.starts_with('+')) before.remove_prefix(1);
  return !before.empty() && before.size() <= 3 && before[0] != '0' && after.size() == 3 &&
         std::ranges::all_of(after, is_digit);
}

}  // namespace

void DecimalMark::observe(const Cell& cell, std::size_t mark_at) {
  const char mark = cell.text[mark_at];
  if (mark_ == 0) {
    mark_ = mark;
    first_ = support::excerpt(cell.text);
    first_location_ = cell.location;
  }
  if (mark != mark_) {
    if (!is_number(cell.text)) state_.refuse(cell, NumberProblem::malformed);
    if (state_.table_options().decimal_mark) {
      state_.fail(cell.location,
                  format("'{}' has a {}, but --decimal-mark is {}; thousands "
                         "separators are not read",
                         support::excerpt(cell.text), mark == ',' ? "comma" : "point",
                         mark == ',' ? "point" : "comma"));
    }
    state_.fail(cell.location, format("'{}' and line {}'s '{}' have different decimal marks: use "
                                      "one, and no thousands separators",
                                      support::excerpt(cell.text), first_location_.line, first_));
  }
  is_certain_ = !could_group_thousands(cell.text.substr(0, mark_at), cell.text.substr(mark_at + 1));
}

void DecimalMark::check(char separator) const {
  if (is_certain_) return;
  if (mark_ == ',' && separator != ';') {
    state_.fail(first_location_, format("the comma in '{}' may mark decimals or thousands: give "
                                        "--decimal-mark comma, or remove the thousands separators",
                                        first_));
  }
  if (mark_ == '.' && separator == ';') {
    state_.note(first_location_.line,
                format("took the point in '{}' to mark decimals, not thousands; "
                       "--decimal-mark point says so",
                       first_));
  }
}

}  // namespace ptxrt::matrix
