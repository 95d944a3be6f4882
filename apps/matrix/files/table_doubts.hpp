#pragma once

#include "headings.hpp"
#include "row_style.hpp"

namespace ptxrt::matrix {

/// What a table that has been read could also have meant. Each doubt is a note or a refusal that
/// names the option which settles it, and is not raised once that option is given.
class TableDoubts {
 public:
  /// `rows` is at the start of the first row.
  TableDoubts(TextReader rows, const Headings& headings, const Reading& reading);

  /// Call this once the reading's elements hold all of `shape`.
  void raise(Shape shape) const;

 private:
  void question_first_row(Shape shape) const;
  void question_first_column(Shape shape) const;
  void question_commas(Shape shape) const;

  /// Whether `length` values, `step` apart, are start, start + 1, and so on.
  [[nodiscard]] bool counts(std::size_t length, std::size_t step, std::size_t start) const;
  [[nodiscard]] bool holds_rising_integers(std::size_t length, std::size_t step) const;

  const Headings& headings_;
  const Reading& reading_;
  char separator_;
  std::size_t first_line_;
  RowStyle first_;
  RowStyle second_;
};

}  // namespace ptxrt::matrix
