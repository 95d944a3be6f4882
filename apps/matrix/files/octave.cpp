// The text that Octave's `save` writes. Comments such as "# type: matrix" say how to read the lines
// below them; read as a table, a sparse matrix would come out as its own triplets.
#include "formats.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

using support::format;

/// The value in the first comment of the form "# key: value".
std::optional<std::string_view> octave_field(const std::vector<std::string>& comments,
                                             std::string_view key) {
  for (std::string_view comment : comments) {
    if (support::consume(comment, format("# {}: ", key))) return support::trim(comment);
  }
  return std::nullopt;
}

class OctaveReader {
 public:
  OctaveReader(TextReader& text, const ReadState& state)
      : text_(text), state_(state), comments_(text.look_ahead().leading_comments()) {}

  Shape read() {
    const std::string_view type = *octave_field(comments_, "type");
    const auto is = [&](std::string_view word) { return support::contains(type, word); };
    if (is("complex")) state_.fail({}, "complex matrices are not supported");
    if (type.ends_with("scalar") || type.ends_with("bool")) {
      allocate({1, 1});
      read_values(1, [](std::size_t) { return std::size_t{0}; });
    } else if (!type.ends_with("matrix") || is("permutation") || is("null")) {
      state_.fail({}, format("Octave's type '{}' is not read: write the values with csvwrite",
                             support::excerpt(type)));
    } else if (octave_field(comments_, "ndims")) {
      read_column_major();
    } else {
      allocate({stated("rows"), stated("columns")});
      is("sparse") ? read_triplets() : read_rows(is("diagonal"));
    }
    if (const auto more = next_word()) {
      state_.fail(more->location, "more follows the matrix: save one variable to each file");
    }
    return shape_;
  }

 private:
  [[nodiscard]] std::size_t stated(std::string_view key) const {
    const auto value = octave_field(comments_, key).value_or("");
    if (const auto number = support::parse_number<std::size_t>(value)) return *number;
    state_.fail({}, format("Octave's header lacks a line '# {}: N'", key));
  }

  void allocate(Shape shape) {
    state_.require_countable(shape, {});
    state_.require_room(shape, {});
    state_.elements().make_zeros(shape.count());
    shape_ = shape;
  }

  /// The next cell, on this line or a later one.
  std::optional<Cell> next_word() {
    const auto cell = has_started_ ? text_.next_cell() : std::nullopt;
    has_started_ = true;
    return cell || !text_.next_line() ? cell : text_.next_cell();
  }

  Cell required_word() {
    if (const auto cell = next_word()) return *cell;
    state_.fail({text_.location().line}, "the file ends before the matrix does");
  }

  std::size_t read_count(std::size_t least, std::size_t most) {
    const Cell cell = required_word();
    const auto number = support::parse_number<std::size_t>(cell.text);
    if (number && *number >= least && *number <= most) return *number;
    state_.fail(cell.location, format("'{}' is not a whole number between {} and {}",
                                      support::excerpt(cell.text), least, most));
  }

  template <class IndexOf>
  void read_values(std::size_t count, IndexOf index_of) {
    for (std::size_t i = 0; i < count; ++i) state_.put(index_of(i), required_word());
  }

  void read_rows(bool only_diagonal) {
    const std::size_t step = only_diagonal ? shape_.columns + 1 : 1;
    read_values(only_diagonal ? std::min(shape_.rows, shape_.columns) : shape_.count(),
                [step](std::size_t i) { return i * step; });
  }

  void read_column_major() {
    if (stated("ndims") != 2) {
      state_.fail({}, format("the array has {} dimensions, but a matrix has two", stated("ndims")));
    }
    constexpr auto most = std::numeric_limits<std::size_t>::max();
    allocate({read_count(0, most), read_count(0, most)});
    read_values(shape_.count(), [this](std::size_t i) {
      return i % shape_.rows * shape_.columns + i / shape_.rows;
    });
  }

  void read_triplets() {
    for (std::size_t left = stated("nnz"); left != 0; --left) {
      const std::size_t row = read_count(1, shape_.rows) - 1;
      const std::size_t column = read_count(1, shape_.columns) - 1;
      state_.put(row * shape_.columns + column, required_word());
    }
  }

  TextReader& text_;
  const ReadState& state_;
  std::vector<std::string> comments_;
  Shape shape_;
  bool has_started_ = false;
};

}  // namespace

bool has_octave_header(TextReader start) {
  const auto comments = start.leading_comments();
  const auto type = octave_field(comments, "type");
  if (!type || !octave_field(comments, "name")) return false;
  // A table's own comments may have a name and a type too.
  return comments.front().starts_with("# Created by Octave") || type->ends_with("scalar") ||
         octave_field(comments, "rows") || octave_field(comments, "ndims");
}

Shape read_octave(TextReader& text, const ReadState& state) {
  return OctaveReader(text, state).read();
}

}  // namespace ptxrt::matrix
