#include "headings.hpp"

#include <algorithm>

#include "cells.hpp"
#include "row_style.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {

using support::count_of;
using support::excerpt;
using support::format;

namespace {

/// R's write.table quotes the names of columns and of rows, and leaves out the cell above the rows'
/// names. `text` is at the start of the header.
bool has_row_names_of_r(TextReader text) {
  const RowStyle header = RowStyle::read(text);
  if (!header.is_all_quoted() || !text.next_line()) return false;
  const RowStyle row = RowStyle::read(text);
  return row.quotes_only_first() && row.width == header.width + 1;
}

}  // namespace

void Headings::skip(TextReader& text, SkippedLines& empty_rows) {
  if (stated_.header_lines) return skip_stated(text);
  constexpr std::size_t most_lines = 1000;
  for (; lines_.size() < most_lines && text.next_line(); ++count_) {
    if (has_row_names_) return;
    has_row_names_ = !stated_.index_columns && has_row_names_of_r(text.look_ahead());
    if (!has_row_names_ && !is_heading(text.look_ahead())) return confirm_index(text.look_ahead());
    Heading heading = read_heading(text);
    heading.width == 0 ? empty_rows.add(heading.location.line) : add(std::move(heading));
  }
  if (lines_.empty()) state_.fail({}, "the file is empty");
  refuse_damaged_rows(lines_.back().width);
  state_.fail({lines_.back().location.line}, "no row of numbers follows the header");
}

void Headings::skip_stated(TextReader& text) {
  for (; text.next_line(); ++count_) {
    if (count_ == *stated_.header_lines) return;
    has_row_names_ = !stated_.index_columns && has_row_names_of_r(text.look_ahead());
    Heading heading = read_heading(text);
    if (heading.width != 0) add(std::move(heading));
  }
  if (count_ == 0) state_.fail({}, "the file is empty");
  state_.fail({}, format("--header-lines is {}, but the file has only {}, so no row is left",
                         *stated_.header_lines, count_of(count_, "line")));
}

/// The index may hold anything, so the other cells decide; but an empty corner opens a header.
bool Headings::is_heading_over_stated_index(TextReader line) const {
  bool has_label = false;
  bool has_value = false;
  for (std::size_t i = 0; const auto cell = line.next_cell(); ++i) {
    if (i == 0 && cell->text.empty() && lines_.empty()) return true;
    if (i >= index_columns() && is_number(cell->text)) return false;
    has_label = has_label || is_label(cell->text);
    has_value = has_value || (i >= index_columns() && !cell->text.empty() && !is_label(cell->text));
  }
  return has_label && (!has_value || lines_.empty());
}

bool Headings::is_heading(TextReader line) const {
  if (stated_.index_columns.value_or(0) != 0) return is_heading_over_stated_index(std::move(line));
  constexpr int enough_cells = 64;
  const auto first = line.next_cell();
  if (!has_index() && (first->text.empty() || is_label(first->text))) return true;
  if (!has_index() && is_number(first->text)) return false;

  bool has_label = false;
  bool has_value = !has_index();
  for (int i = 0; i < enough_cells; ++i) {
    const auto cell = line.next_cell();
    if (!cell) break;
    if (is_number(cell->text)) return false;
    has_label = has_label || is_label(cell->text);
    has_value = has_value || !cell->text.empty();
  }
  // pandas gives the name of an index a row of its own.
  return has_label || (!has_value && !is_number(first->text));
}

Headings::Heading Headings::read_heading(TextReader& text) {
  const std::string_view line = text.rest_of_line();
  const bool is_spaced = text.separator() == TextReader::blanks ||
                         support::contains(line, std::string{text.separator(), ' '});
  Heading heading{.location = text.location(),
                  .text = excerpt(support::replaced(std::string(line), "\t", " "))};
  const bool starts_quoted = line.starts_with('"');
  bool has_label = false;
  for (std::size_t i = 0; const auto cell = text.next_cell(); ++i) {
    if (cell->text.empty()) continue;
    if (i == 0) heading.first_cell = excerpt(cell->text);
    heading.has_gap = heading.has_gap || i > std::max<std::size_t>(heading.width, 1);
    heading.may_be_row = heading.may_be_row || is_number(cell->text);
    has_label = has_label || is_label(cell->text);
    heading.width = i + 1;

    const auto number = support::parse_number<std::size_t>(cell->text);
    if (i == 1 && (number == 0U || number == 1U)) heading.counts_from = number;
    if (heading.counts_from && number != *heading.counts_from + i - 1) heading.counts_from.reset();
  }
  heading.may_be_row = heading.may_be_row || !has_label;
  heading.is_quoted_word =
      starts_quoted && heading.width == 1 && !support::contains(heading.first_cell, " ");
  heading.is_prose = !heading.first_cell.empty() && (is_spaced || heading.width == 1);
  return heading;
}

void Headings::add(Heading heading) {
  // Under a full header, an empty first cell is a missing unit or a missing value.
  const bool is_first_header = std::ranges::none_of(lines_, [&](const Heading& above) {
    return above.width == heading.width && !above.is_prose;
  });
  if (!stated_.index_columns && !has_index() && is_first_header && heading.first_cell.empty() &&
      !heading.has_gap) {
    index_header_ = lines_.size();
  }
  lines_.push_back(std::move(heading));
}

/// ",0,1,2" is pandas's header or a row that lacks a value; the cell below the gap tells which.
void Headings::confirm_index(TextReader first_row) const {
  if (!index_header_ || !lines_[*index_header_].may_be_row) return;
  const Heading& header = lines_[*index_header_];
  const std::string_view label = first_row.next_cell()->text;
  const bool counts_too =
      header.counts_from && header.counts_from == support::parse_number<std::size_t>(label);
  if (counts_too || (!label.empty() && !is_number(label))) return;
  state_.fail(header.location,
              "the cell is empty: either a value is missing, or this is a header over an index "
              "column; for that, give --index-columns 1");
}

void Headings::refuse_damaged_rows(std::size_t width) const {
  // Anything may stand above a header: "Rows,3", say.
  std::size_t after_header = index_header_ ? *index_header_ + 1 : 0;
  for (std::size_t i = after_header; i < lines_.size(); ++i) {
    if (lines_[i].width == width && !lines_[i].may_be_row) after_header = i + 1;
  }
  for (const Heading& line : std::span(lines_).subspan(after_header)) {
    const bool is_title = line.is_prose && line.width != width && after_header == 0;
    if (!line.may_be_row || is_title) continue;
    if (line.first_cell.empty()) {
      state_.fail(line.location,
                  "the cell is empty; if this is a header over index columns, give their number "
                  "with --index-columns");
    }
    state_.fail(line.location, format("'{}' is not a number; a column of labels is skipped only "
                                      "under an empty header cell, or with --index-columns 1, and "
                                      "such a header with --header-lines {}",
                                      line.first_cell, count_));
  }
}

void Headings::check_widths(std::size_t width) const {
  const bool has_header = std::ranges::count(lines_, width, &Heading::width) != 0;
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    const Heading& line = lines_[i];
    const bool must_fit = i == index_header_ || (!has_header && !line.is_prose);
    if (!must_fit || line.width == width) continue;
    const bool may_lack_index = line.width + 1 == width && i != index_header_;
    state_.fail(line.location,
                format("the header has {}, but the first row has {}: give {}--header-lines {} to "
                       "skip the header unchecked",
                       count_of(line.width, "cell"), width,
                       may_lack_index ? "--index-columns 1 if the rows start with labels, or " : "",
                       count_));
  }
}

void Headings::confirm(std::size_t width) const {
  if (!stated_.header_lines) {
    // Where the layout is known, a header may have numbers, and no cells over the index.
    const bool knows_layout = has_row_names_ || stated_.index_columns.value_or(0) != 0;
    if (!knows_layout) {
      refuse_damaged_rows(width);
      check_widths(width);
    }
    for (const Heading& line : lines_) {
      const bool is_header =
          line.width == width || (knows_layout && line.width + index_columns() == width);
      state_.note(line.location.line,
                  format("skipped the {} '{}'", is_header ? "header" : "title", line.text));
    }
  }
  if (has_row_names_) {
    state_.note(lines_.back().location.line,
                "skipped the first column, which holds row names as R writes them");
  } else if (index_header_) {
    state_.note(lines_[*index_header_].location.line,
                "skipped the first column, an index under an empty header cell");
  }
}

std::optional<Headings::Summary> Headings::last() const {
  if (lines_.empty()) return std::nullopt;
  return Summary{lines_.back().location, lines_.back().width, lines_.back().is_quoted_word};
}

}  // namespace ptxrt::matrix
