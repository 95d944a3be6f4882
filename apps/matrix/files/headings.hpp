#pragma once

#include <vector>

#include "reading.hpp"

namespace ptxrt::matrix {

/// The lines above a table's first row: titles, and headers that name the columns. A line is passed
/// over only if it cannot be a damaged row.
class Headings {
 public:
  explicit Headings(const Reading& reading) : reading_(reading) {}

  /// Moves `text` to the start of the first row. Throws if there is none.
  void skip(TextReader& text, SkippedLines& empty_rows);

  /// Whether an empty header cell marks the first column as the rows' labels.
  [[nodiscard]] bool has_index() const { return index_header_.has_value(); }

  /// Checks the headings against the number of cells in the first row, and reports them.
  void confirm(std::size_t width) const;

  /// Speaks up if the first column, which holds 0, 1, 2... or 1, 2, 3..., may be an index.
  void question_counting_column(std::size_t width) const;

 private:
  struct Heading {
    Place place;
    std::string text;
    std::string first_cell{};
    std::size_t width = 0;                     ///< In cells, up to the last that is not empty.
    bool has_gap = false;                      ///< An empty cell, other than the first.
    bool may_be_row = false;                   ///< It has a number, or no label.
    bool is_prose = false;                     ///< Its separators may be punctuation.
    std::optional<std::size_t> counts_from{};  ///< For ",0,1,2" and ",1,2,3".
  };

  [[nodiscard]] bool is_heading(TextReader line) const;
  static Heading read_heading(TextReader& text);
  void add(Heading heading);
  void confirm_index(TextReader first_row) const;
  void refuse_damaged_rows(std::size_t width) const;

  const Reading& reading_;
  std::vector<Heading> lines_;
  std::optional<std::size_t> index_header_;  ///< Its position in `lines_`.
};

}  // namespace ptxrt::matrix
