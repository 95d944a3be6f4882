#pragma once

#include "read_state.hpp"

namespace ptxrt::matrix {

/// Tracks a table's decimal mark. A table may have points or commas, but not both: one of them
/// would be a thousands separator.
class DecimalMark {
 public:
  explicit DecimalMark(const ReadState& state)
      : state_(state),
        mark_(state.table_options().decimal_mark.value_or(0)),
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

  /// Adds a note, or throws, if every mark in the file could also be a thousands separator.
  void check(char separator) const;

 private:
  void observe(const Cell& cell, std::size_t mark_at);

  const ReadState& state_;
  char mark_;  ///< '.' or ','; 0 until a mark is stated or seen.
  bool is_certain_;
  std::string first_;
  TextLocation first_location_;
  std::string respelled_;
};

}  // namespace ptxrt::matrix
