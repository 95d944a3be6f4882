#pragma once

#include "reading.hpp"

namespace ptxrt::matrix {

/// Lets a table have decimal points or decimal commas, but not both: one would group thousands.
class DecimalMark {
 public:
  explicit DecimalMark(const Reading& reading)
      : reading_(reading),
        mark_(reading.table_options().decimal_mark.value_or(0)),
        is_certain_(mark_ != 0) {}

  /// The cell's text with a decimal point; valid until the next call.
  std::string_view with_point(const Cell& cell) {
    for (const char& c : cell.text) {
      if (c != '.' && c != ',') continue;
      const auto at = static_cast<std::size_t>(&c - cell.text.data());
      if (c != mark_ || !is_certain_) observe(cell, at);
      if (c == '.') break;
      respelled_ = cell.text;
      respelled_[at] = '.';
      return respelled_;
    }
    return cell.text;
  }

  /// Speaks up if each mark in the file could as well have grouped thousands.
  void check(char separator) const;

 private:
  void observe(const Cell& cell, std::size_t mark_at);

  const Reading& reading_;
  char mark_;  ///< 0 until one is stated or seen.
  bool is_certain_;
  std::string first_;
  Place first_place_;
  std::string respelled_;
};

}  // namespace ptxrt::matrix
