// libwb's .raw format: a line with the shape, then the values row by row.
#include "cells.hpp"
#include "formats.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

using support::count_of;
using support::excerpt;
using support::format;

/// Whether the line is a title. One with a number is not: it may be a damaged shape line, and the
/// first row would then be read as the shape.
bool is_title_of_raw(TextReader line) {
  auto cell = line.next_cell();
  if (!cell || !is_label(cell->text)) return false;
  while (cell && !is_number(cell->text)) cell = line.next_cell();
  return !cell;
}

class RawReader {
 public:
  RawReader(TextReader& text, const ReadState& state) : text_(text), state_(state) {}

  Shape read() {
    find_shape_line();
    read_shape();
    while (text_.next_line()) read_line();

    if (count_ < shape_.count()) {
      state_.fail(uneven_end_,
                  format("too few values: {}, but there are only {}", promise(), count_));
    }
    const bool is_plain_list = lines_ == 1 || lines_ == count_;
    if (uneven_end_.line != 0 && !is_plain_list) {
      state_.note(uneven_end_.line,
                  format("the line has {}, but a row has {}; the values were read in order",
                         count_of(uneven_count_, "value"), shape_.columns));
    }
    return shape_;
  }

 private:
  [[nodiscard]] std::string promise() const {
    return format("the header says {} x {} = {}", shape_.rows, shape_.columns, shape_.count());
  }

  void find_shape_line() {
    if (!text_.next_line()) state_.fail({}, "the file is empty");
    if (!is_title_of_raw(text_.look_ahead())) return;
    const std::size_t line = text_.location().line;
    const std::string title = excerpt(text_.rest_of_line());
    if (!text_.next_line()) state_.fail({line}, format("nothing follows the title '{}'", title));
    state_.note(line, format("skipped the title '{}'", title));
  }

  void read_shape() {
    const TextLocation location{text_.location().line};
    std::array<std::size_t, 2> extents{1, 1};
    for (std::size_t i = 0; const auto cell = text_.next_cell(); ++i) {
      if (i == extents.size() || parse_value(cell->text, extents.at(i)) != NumberProblem::none) {
        state_.fail(cell->location,
                    format("the first line must be the shape, as 'rows columns', but has '{}'; "
                           "name a table without one .csv, .tsv or .txt",
                           excerpt(cell->text)));
      }
    }
    shape_ = {extents[0], extents[1]};
    state_.require_countable(shape_, location);
    if (!text_.may_hold(shape_.count())) {
      state_.fail(location, format("too few values: {}, but the file is too short", promise()));
    }
    state_.require_room(shape_, location);
    state_.elements().reserve(shape_.count());
  }

  void read_line() {
    const std::size_t before = count_;
    for (; const auto cell = text_.next_cell(); ++count_) {
      if (count_ == shape_.count()) {
        state_.fail(cell->location, format("too many values: {}, but more follow", promise()));
      }
      state_.append(*cell, cell->text);
    }
    ++lines_;
    if (count_ - before == shape_.columns || uneven_end_.line != 0) return;
    uneven_end_ = text_.location();
    uneven_count_ = count_ - before;
  }

  TextReader& text_;
  const ReadState& state_;
  Shape shape_;
  std::size_t count_ = 0;
  std::size_t lines_ = 0;
  TextLocation uneven_end_;  ///< The end of the first line that is not exactly one row.
  std::size_t uneven_count_ = 0;
};

}  // namespace

Shape read_raw(TextReader& text, const ReadState& state) { return RawReader(text, state).read(); }

}  // namespace ptxrt::matrix
