#pragma once

#include "headings.hpp"
#include "row_style.hpp"

namespace ptxrt::matrix {

/// Looks for other plausible readings of a parsed table, such as a first row that may be a header.
/// Each one gives a note or an error that names the option which settles it, unless that option is
/// set.
class AmbiguityCheck {
 public:
  /// `rows` is at the start of the first row.
  AmbiguityCheck(TextReader rows, const Headings& headings, const ReadState& state);

  /// Reports the ambiguities. Call it after all values of `shape` have been read.
  void report(Shape shape) const;

 private:
  void check_first_row(Shape shape) const;
  void check_first_column(Shape shape) const;
  void check_commas(Shape shape) const;

  /// Whether `length` values, `step` apart, are start, start + 1, and so on.
  [[nodiscard]] bool counts(std::size_t length, std::size_t step, std::size_t start) const;
  [[nodiscard]] bool holds_rising_integers(std::size_t length, std::size_t step) const;

  const Headings& headings_;
  const ReadState& state_;
  char separator_;
  std::size_t first_line_;
  RowStyle first_;
  RowStyle second_;
};

}  // namespace ptxrt::matrix
