#include "read_state.hpp"

#include <algorithm>

#include "cells.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {

using support::format;

namespace {

std::string_view advice_on(std::string_view bad_number) {
  std::string bare = support::replaced(std::string(bad_number), "\u00A0", "");
  std::erase_if(bare, [](char c) { return c == ',' || c == ' ' || c == '\''; });
  if (is_number(bare)) return "; write it with a decimal point and no thousands separators";
  const bool is_ascii = std::ranges::all_of(bare, [](unsigned char c) { return c < 0x80; });
  return is_ascii ? "" : "; only ASCII digits and signs are read";
}

}  // namespace

ReadState::ReadState(std::filesystem::path path, Elements& elements, const ReadOptions& options)
    : path_(std::move(path)),
      elements_(elements),
      options_(options),
      most_elements_(options.limit_bytes / elements.type().bytes) {}

std::string ReadState::extension() const {
  return support::extension_of(is_gzipped() ? path_.stem() : path_);
}

void ReadState::append_rest(ByteSource& source, std::string& bytes) const {
  // The bytes, and what they are converted to, are in memory together.
  const std::size_t limit_bytes = host_memory_bytes() / 2;
  if (source.append_rest(bytes, limit_bytes)) return;
  fail({},
       format("a file of this kind is read whole, and may not be larger than half the memory, {}",
              support::human_bytes(limit_bytes)));
}

void ReadState::fail(TextLocation location, std::string_view problem) const {
  throw InputError(path_.string(), location.line, problem, location.column);
}

void ReadState::note(std::size_t line, std::string_view text) const {
  options_.note(format("{}:{}: {}", path_.string(), line, text));
}

void ReadState::require_countable(Shape shape, TextLocation location) const {
  if (is_countable(shape)) return;
  fail(location, format("{} x {} is more than any memory holds", shape.rows, shape.columns));
}

void ReadState::require_room(Shape shape, TextLocation location) const {
  if (shape.count() <= most_elements_) return;
  const ElementType type = elements_.type();
  fail(location,
       format("{} x {} values of {} take {}, but the memory holds {}", shape.rows, shape.columns,
              type.name(), support::human_bytes(shape.count() * type.bytes),
              support::human_bytes(options_.limit_bytes)));
}

void ReadState::stored_as(ElementType type) const {
  if (options_.digits != nullptr) options_.digits->observe(type);
}

void ReadState::note_rounding(std::size_t line, std::string_view what) const {
  const std::string where = line == 0 ? path_.string() : format("{}:{}", path_.string(), line);
  matrix::note_rounding(options_, where, what, elements_.type());
}

void ReadState::watch_digits(const Cell& cell, std::string_view number, float value) const {
  const bool has_room = number.size() <= 6 && std::isnormal(value);  // a float keeps six digits
  if (has_room || !drops_digits(number, value)) return;
  watches_digits_ = false;
  note_rounding(cell.location.line, format("values such as {}", support::excerpt(cell.text)));
}

void ReadState::refuse(const Cell& cell, NumberProblem problem) const {
  const std::string shown = support::excerpt(cell.text);
  if (problem == NumberProblem::out_of_range) {
    fail(cell.location, format("{} does not fit in {}", shown, elements_.type().name()));
  }
  if (shown.empty()) fail(cell.location, "the cell is empty");
  fail(cell.location, format("'{}' is not a number{}", shown, advice_on(cell.text)));
}

}  // namespace ptxrt::matrix
