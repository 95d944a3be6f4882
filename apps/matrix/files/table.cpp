// CSV and TSV: a row on each line, and no shape.
#include "ambiguity_check.hpp"
#include "cells.hpp"
#include "decimal_mark.hpp"
#include "formats.hpp"
#include "headings.hpp"
#include "separator.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

using support::count_of;
using support::format;

class TableReader {
 public:
  TableReader(TextReader& text, const ReadState& state)
      : text_(text), state_(state), headings_(state), decimal_mark_(state) {}

  Shape read() {
    text_.separate_by(find_separator(text_, state_));
    headings_.skip(text_, empty_rows_);
    label_cells_ = headings_.index_columns();
    const AmbiguityCheck ambiguities(text_.look_ahead(), headings_, state_);
    read_first_row();
    while (text_.next_line()) read_further_row();

    decimal_mark_.check(text_.separator());
    ambiguities.report(shape_);
    if (has_empty_column_) state_.note(first_line_, "skipped an empty column after the last value");
    report(empty_rows_, "empty row");
    report(text_.comments(), "comment line");
    return shape_;
  }

 private:
  void read_first_row() {
    first_line_ = text_.location().line;
    if (label_cells_ == 0) refuse_date(text_.look_ahead());
    const std::size_t width = read_cells(std::numeric_limits<std::size_t>::max());
    if (width <= label_cells_) {
      state_.fail(text_.location(), label_cells_ == 0 ? "the row has no values"
                                                      : "the row has no values beside its index");
    }
    headings_.confirm(width);
    shape_ = {1, width - label_cells_};
    const auto header = headings_.last();
    has_empty_column_ = text_.follows_separator() && (!header || header->width != width);
  }

  void read_further_row() {
    const std::size_t width = read_cells(shape_.columns + label_cells_);
    if (width == 0) return empty_rows_.add(text_.location().line);
    if (width < shape_.columns + label_cells_) {
      refuse_ragged(
          text_.location(),
          format("ends after {}", count_of(width - std::min(width, label_cells_), "value")));
    }
    ++shape_.rows;
  }

  /// Returns the number of cells up to the last that is not empty.
  std::size_t read_cells(std::size_t most) {
    std::size_t width = 0;
    std::optional<TextLocation> gap;
    for (std::size_t i = 0; const auto cell = text_.next_cell(); ++i) {
      if (cell->text.empty()) {
        if (!gap && i >= label_cells_) gap = cell->location;
        continue;
      }
      if (gap) state_.fail(*gap, "the cell is empty");
      if (i == most) refuse_ragged(cell->location, "goes on");
      if (i >= label_cells_) append(*cell);
      width = i + 1;
    }
    return width;
  }

  /// Dates and times, which have digits and so are not taken for labels, often index the rows.
  void refuse_date(TextReader row) const {
    const Cell cell = *row.next_cell();
    const bool has_date_mark = cell.text.find_first_of("-/:", 1) != std::string_view::npos;
    if (!has_date_mark || is_number(cell.text) || stands_for_missing_value(cell.text)) return;
    state_.fail(cell.location, format("'{}' is not a number; if the first column labels the rows, "
                                      "give --index-columns 1",
                                      support::excerpt(cell.text)));
  }

  void append(const Cell& cell) {
    if (count_ == room_) make_room(cell.location);
    state_.append(cell, decimal_mark_.with_point(cell));
    ++count_;
  }

  /// Reserves memory for the whole table, estimated from the part read so far, so that the values
  /// are seldom moved.
  void make_room(TextLocation location) {
    if (count_ == state_.most_elements()) {
      state_.fail(location, format("the memory holds only {} values", count_));
    }
    const double growth = std::max(1.05 / text_.progress().value_or(1), 1.5);
    const auto guess = static_cast<std::size_t>(growth * static_cast<double>(count_));
    room_ = std::min(guess, state_.most_elements());
    state_.elements().reserve(room_);
  }

  [[noreturn]] void refuse_ragged(TextLocation location, std::string_view how) const {
    const bool may_be_one_column =
        text_.separator() == ',' && shape_.columns <= 2 && count_ - shape_.count() == 1;
    std::string advice;
    if (may_be_one_column) {
      advice = " (for decimal commas, give --decimal-mark comma)";
    } else if (shape_.rows == 1 && count_ == 2 * shape_.columns && label_cells_ == 0) {
      advice = format(" (for a header over an index, give --header-lines {} --index-columns 1)",
                      headings_.count() + 1);
    }
    state_.fail(location, format("the row {}, but line {} has {}{}", how, first_line_,
                                 count_of(shape_.columns, "value"), advice));
  }

  void report(const SkippedLines& lines, std::string_view kind) const {
    if (lines.count == 0) return;
    state_.note(lines.first, format("skipped {}{}", count_of(lines.count, kind),
                                    lines.count > 1 ? ", of which this is the first" : ""));
  }

  TextReader& text_;
  const ReadState& state_;
  Headings headings_;
  DecimalMark decimal_mark_;
  SkippedLines empty_rows_;
  /// A separator ends the first row, and no header gives the width. pandas writes a last column of
  /// NaN that way.
  bool has_empty_column_ = false;
  std::size_t label_cells_ = 0;
  std::size_t first_line_ = 0;
  std::size_t count_ = 0;
  std::size_t room_ = std::min<std::size_t>(1U << 14U, state_.most_elements());
  Shape shape_;
};

}  // namespace

Shape read_table(TextReader& text, const ReadState& state) {
  return TableReader(text, state).read();
}

}  // namespace ptxrt::matrix
