// NIST's Matrix Market format: a banner, a line of sizes, then one entry a line.
#include <algorithm>
#include <cmath>

#include "formats.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

using support::excerpt;
using support::format;

enum class Symmetry { general, symmetric, skew };

struct Banner {
  bool has_coordinates;
  bool is_pattern;
  bool is_exact;
  Symmetry symmetry;
};

/// The banner's next word, which must be one of `choices`.
std::string_view banner_word(TextReader& text, const ReadState& state, std::string_view what,
                             std::initializer_list<std::string_view> choices) {
  const Cell cell = text.next_cell().value_or(Cell{"", text.location()});
  const std::string word = support::lower_case(cell.text);
  if (const auto* found = std::ranges::find(choices, word); found != choices.end()) return *found;
  if (word == "complex") state.fail(cell.location, "complex matrices are not supported");
  state.fail(cell.location, format("the banner's {} is '{}', but must be one of: {}", what,
                                   excerpt(cell.text), support::join(choices, ", ")));
}

Banner read_banner(TextReader& text, const ReadState& state) {
  if (!text.next_line()) state.fail({}, "the file is empty");
  if (!is_banner(text.rest_of_line())) {
    state.fail(text.location(),
               "the banner is missing: a Matrix Market file starts with a line like "
               "'%%MatrixMarket matrix coordinate real general'");
  }
  text.next_cell();
  banner_word(text, state, "object", {"matrix"});
  const auto layout = banner_word(text, state, "format", {"array", "coordinate"});
  const auto field = banner_word(text, state, "field",
                                 {"real", "double", "integer", "unsigned-integer", "pattern"});
  const auto symmetry =
      banner_word(text, state, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (layout == "array" && field == "pattern") {
    state.fail({text.location().line}, "a pattern needs coordinates, but the banner says array");
  }
  const Symmetry mirrored = symmetry == "skew-symmetric" ? Symmetry::skew : Symmetry::symmetric;
  return {.has_coordinates = layout == "coordinate",
          .is_pattern = field == "pattern",
          .is_exact = field != "real" && field != "double",
          .symmetry = symmetry == "general" ? Symmetry::general : mirrored};
}

class MarketReader {
 public:
  MarketReader(TextReader& text, const ReadState& state)
      : text_(text), state_(state), banner_(read_banner(text, state)) {}

  Shape read() {
    if (banner_.is_exact) state_.stored_as(ElementType::of<std::int64_t>());
    read_sizes();
    state_.elements().make_zeros(shape_.count());
    banner_.has_coordinates ? read_coordinates() : read_array();
    if (text_.next_line()) {
      state_.fail(text_.location(), format("too many entries: {}, but more follow", promise()));
    }
    return shape_;
  }

 private:
  [[nodiscard]] bool is_mirrored() const { return banner_.symmetry != Symmetry::general; }
  [[nodiscard]] std::string promise() const { return format("the header promises {}", entries_); }

  Cell next_cell() {
    if (const auto cell = text_.next_cell()) return *cell;
    state_.fail(text_.location(), format("the line ends early: it must be {}", line_form_));
  }

  void end_line() {
    if (const auto cell = text_.next_cell()) {
      state_.fail(cell->location, format("'{}' is one too many: the line must be {}",
                                         excerpt(cell->text), line_form_));
    }
  }

  [[nodiscard]] std::size_t whole_number(const Cell& cell) const {
    std::size_t number = 0;
    if (parse_value(cell.text, number) == NumberProblem::none) return number;
    state_.fail(cell.location, format("'{}' is not a count or an index: the line must be {}",
                                      excerpt(cell.text), line_form_));
  }

  void read_sizes() {
    line_form_ = banner_.has_coordinates ? "'rows columns entries'" : "'rows columns'";
    if (!text_.next_line()) state_.fail({}, format("the line of {} is missing", line_form_));
    const TextLocation location{text_.location().line};
    shape_.rows = whole_number(next_cell());
    shape_.columns = whole_number(next_cell());
    state_.require_countable(shape_, location);
    entries_ = banner_.has_coordinates ? whole_number(next_cell()) : entries_of_array();
    end_line();

    if (is_mirrored() && shape_.rows != shape_.columns) {
      state_.fail(location, format("a matrix with a symmetry must be square, but this is {} x {}",
                                   shape_.rows, shape_.columns));
    }
    if (!text_.may_hold(entries_) || (banner_.has_coordinates && !text_.may_hold(2 * entries_))) {
      state_.fail(location, format("too few entries: {}, but the file is too short", promise()));
    }
    state_.require_room(shape_, location);
  }

  [[nodiscard]] std::size_t entries_of_array() const {
    if (!is_mirrored()) return shape_.count();
    const std::size_t below_diagonal = (shape_.count() - shape_.rows) / 2;
    return below_diagonal + (banner_.symmetry == Symmetry::skew ? 0 : shape_.rows);
  }

  [[nodiscard]] std::size_t first_stored_row(std::size_t column) const {
    if (!is_mirrored()) return 0;
    return banner_.symmetry == Symmetry::skew ? column + 1 : column;
  }

  void start_entry(std::size_t read_so_far) {
    if (text_.next_line()) return;
    state_.fail({text_.location().line},
                format("too few entries: {}, but there are only {}", promise(), read_so_far));
  }

  void read_array() {
    line_form_ = "one value, since an array is listed column by column";
    std::size_t column = 0;
    std::size_t row = first_stored_row(column);
    for (std::size_t entry = 0; entry < entries_; ++entry) {
      start_entry(entry);
      store(row, column, next_cell());
      end_line();
      if (++row == shape_.rows) row = first_stored_row(++column);
    }
  }

  void read_coordinates() {
    line_form_ = banner_.is_pattern ? "'row column'" : "'row column value'";
    given_.resize(shape_.count());
    for (std::size_t entry = 0; entry < entries_; ++entry) {
      start_entry(entry);
      const TextLocation location = text_.location();
      const std::size_t row = read_index("row", shape_.rows);
      const std::size_t column = read_index("column", shape_.columns);
      claim(row, column, location);
      store(row, column, banner_.is_pattern ? Cell{"1", location} : next_cell());
      end_line();
    }
  }

  std::size_t read_index(std::string_view what, std::size_t extent) {
    const Cell cell = next_cell();
    const std::size_t index = whole_number(cell);
    if (index >= 1 && index <= extent) return index - 1;
    state_.fail(cell.location, format("{} {} is not between 1 and {}", what, index, extent));
  }

  /// Some programs add repeated entries up and others keep the last, so neither can be assumed.
  void claim(std::size_t row, std::size_t column, TextLocation location) {
    const bool reflect = is_mirrored() && row > column;
    auto given = given_[reflect ? index_of(column, row) : index_of(row, column)];
    if (given) {
      const bool may_be_mirror = is_mirrored() && row != column;
      state_.fail(location, format("entry ({}, {}) is given twice{}", row + 1, column + 1,
                                   may_be_mirror ? ", or with its mirror image; a file that lists "
                                                   "both triangles must say 'general'"
                                                 : "; add the values up, or keep one"));
    }
    given = true;
  }

  [[nodiscard]] std::size_t index_of(std::size_t row, std::size_t column) const {
    return row * shape_.columns + column;
  }

  void store(std::size_t row, std::size_t column, const Cell& cell) const {
    state_.put(index_of(row, column), cell);
    if (banner_.is_exact) require_whole(index_of(row, column), cell);
    if (is_mirrored()) mirror(index_of(row, column), index_of(column, row), cell);
  }

  void require_whole(std::size_t index, const Cell& cell) const {
    const NumberProblem problem = state_.visit([&](auto& elements) {
      const long double value = elements.get(index);
      return value == std::trunc(value) ? NumberProblem::none : NumberProblem::malformed;
    });
    if (problem == NumberProblem::none) return;
    state_.fail(cell.location,
                format("the banner says integer, but there is {}", excerpt(cell.text)));
  }

  void mirror(std::size_t from, std::size_t to, const Cell& cell) const {
    const NumberProblem problem = state_.visit([&](auto& elements) {
      const long double value = elements.get(from);
      const bool negate = banner_.symmetry == Symmetry::skew && value != 0;
      if (negate && from == to)
        state_.fail(cell.location, "a skew-symmetric matrix's diagonal must be 0");
      return elements.set(to, negate ? -value : value);
    });
    if (problem == NumberProblem::none) return;
    state_.fail(cell.location, format("the negative of {} does not fit in {}", excerpt(cell.text),
                                      state_.elements().type().name()));
  }

  TextReader& text_;
  const ReadState& state_;
  Banner banner_;
  Shape shape_;
  std::size_t entries_ = 0;
  std::string_view line_form_;
  std::vector<bool> given_;
};

}  // namespace

Shape read_matrix_market(TextReader& text, const ReadState& state) {
  return MarketReader(text, state).read();
}

}  // namespace ptxrt::matrix
