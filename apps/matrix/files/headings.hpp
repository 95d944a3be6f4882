#pragma once

#include <vector>

#include "read_state.hpp"

namespace ptxrt::matrix {

/// The lines above a table's first row: titles, and headers that name the columns. A line is
/// skipped only if it cannot be a damaged row.
class Headings {
 public:
  explicit Headings(const ReadState& state) : state_(state) {}

  /// Moves `text` to the start of the first row. Throws if there is none.
  void skip(TextReader& text, SkippedLines& empty_rows);

  /// How many leading columns hold the rows' labels.
  [[nodiscard]] std::size_t index_columns() const {
    return stated_.index_columns.value_or(has_index() ? 1 : 0);
  }

  /// Checks the headings against the number of cells in the first row, and reports them.
  void confirm(std::size_t width) const;

  /// The number of lines, as --header-lines counts them.
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] bool count_is_stated() const { return stated_.header_lines.has_value(); }

  struct Summary {
    TextLocation location;
    std::size_t width;
    bool is_quoted_word;  ///< The whole line is one word in quotes.
  };

  /// The line just above the first row, if there is one.
  [[nodiscard]] std::optional<Summary> last() const;

 private:
  struct Heading {
    TextLocation location;
    std::string text;
    std::string first_cell{};
    std::size_t width = 0;    ///< The number of cells, up to the last non-empty one.
    bool has_gap = false;     ///< The line has an empty cell other than the first.
    bool may_be_row = false;  ///< The line has a number, or no label.
    bool is_prose = false;    ///< The line's separators may be punctuation.
    bool is_quoted_word = false;
    std::optional<std::size_t> counts_from{};  ///< The first number of ",0,1,2" or ",1,2,3".
  };

  /// Whether the file itself marks its first column as the rows' labels.
  [[nodiscard]] bool has_index() const { return index_header_ || has_row_names_; }

  void skip_stated(TextReader& text);
  [[nodiscard]] bool is_heading(TextReader line) const;
  [[nodiscard]] bool is_heading_over_stated_index(TextReader line) const;
  static Heading read_heading(TextReader& text);
  void add(Heading heading);
  void confirm_index(TextReader first_row) const;
  void refuse_damaged_rows(std::size_t width) const;
  void check_widths(std::size_t width) const;

  const ReadState& state_;
  const TableOptions& stated_ = state_.table_options();
  std::vector<Heading> lines_;
  std::size_t count_ = 0;
  bool has_row_names_ = false;  ///< Rows start with names, as R's write.table writes them.

  /// The header with an empty first cell, as an index into `lines_`.
  std::optional<std::size_t> index_header_;
};

}  // namespace ptxrt::matrix
