#include "separator.hpp"

#include <algorithm>

#include "cells.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

using support::contains;

constexpr std::string_view delimiters = ";,\t \"";

/// The start of a line, with each quoted cell replaced by 0.0 or x, since commas in quotes separate
/// nothing.
std::string mask_quoted_cells(std::string_view line) {
  constexpr std::size_t enough = 256;
  line = line.substr(0, line.find_first_of(delimiters, enough));
  std::string masked(support::take_until(line, '"'));
  while (!line.empty()) {
    masked += is_number(support::trim(support::take_until(line, '"'))) ? "0.0" : "x";
    masked += support::take_until(line, '"');
  }
  return masked;
}

struct WordCounts {
  std::size_t numbers = 0;
  std::size_t others = 0;
};

WordCounts count_words(std::string masked) {
  std::ranges::replace_if(
      masked, [](char c) { return delimiters.find(c) != std::string_view::npos; }, ' ');
  WordCounts counts;
  for (const auto word : support::split(masked, ' ')) {
    if (!word.empty()) ++(is_number(word) ? counts.numbers : counts.others);
  }
  return counts;
}

/// Whether spaces separate numbers, as in "1 2". "1 234" does not count, since it may be one
/// number.
bool has_spaces_between_numbers(std::string_view masked) {
  return std::ranges::any_of(support::split(masked, '\t'), [](std::string_view cell) {
    cell = support::trim(cell);
    support::take_until(cell, ' ');
    return !cell.empty() && std::ranges::find_if_not(cell, is_digit) - cell.begin() != 3;
  });
}

struct Evidence {
  /// The first line of numbers alone; else the last line with a number; else the last line.
  std::string row;

  bool has_spaces = false;
};

/// Titles and headers have punctuation of their own, so the lines with numbers count first.
Evidence gather_evidence(TextReader look_ahead, std::size_t header_lines) {
  constexpr int enough_lines = 100;
  while (header_lines != 0 && look_ahead.next_line()) --header_lines;
  Evidence evidence;
  bool is_certain = false;
  bool saw_number = false;
  for (int i = 0; i < enough_lines && look_ahead.next_line(); ++i) {
    const std::string masked = mask_quoted_cells(look_ahead.rest_of_line());
    const WordCounts counts = count_words(masked);
    if (!is_certain && (counts.numbers != 0 || !saw_number)) evidence.row = masked;
    saw_number = saw_number || counts.numbers != 0;
    if (counts.others != 0 || counts.numbers < 2) continue;
    is_certain = true;
    evidence.has_spaces = evidence.has_spaces || has_spaces_between_numbers(masked);
  }
  return evidence;
}

/// Whether a table with decimal commas also has commas as separators: a comma touches a masked
/// cell, or one word has two commas.
bool commas_also_separate(std::string_view row) {
  return std::ranges::any_of(support::split(row, ' '), [](std::string_view word) {
    return contains(word, ",") && (!is_number(word) || word.ends_with(','));
  });
}

char separator_by(const Evidence& evidence, bool has_decimal_commas) {
  const std::string_view row = support::trim(evidence.row);
  if (contains(row, ";")) return ';';
  const bool commas_are_padded = contains(row, ",\t") || contains(row, "\t,");
  if (contains(row, "\t") && !commas_are_padded) {
    return evidence.has_spaces ? TextReader::blanks : '\t';
  }
  if (has_decimal_commas && !commas_also_separate(row))
    return contains(row, " ") ? TextReader::blanks : ';';
  return contains(row, " ") && !contains(row, ",") ? TextReader::blanks : ',';
}

/// The separator in Excel's line "sep=;", if the file starts with one.
std::optional<char> declared_separator(TextReader look_ahead) {
  if (!look_ahead.next_line()) return std::nullopt;
  std::string_view line = look_ahead.rest_of_line();
  support::consume(line, "\"");
  const bool declares = support::consume(line, "sep=") && line.find_first_of(",;|:\t ") == 0;
  return declares ? std::optional(line[0]) : std::nullopt;
}

}  // namespace

char find_separator(TextReader& text, const ReadState& state) {
  if (const auto declared = declared_separator(text.look_ahead())) {
    text.next_line();
    return *declared;
  }
  const TableOptions& stated = state.table_options();
  const Evidence evidence = gather_evidence(text.look_ahead(), stated.header_lines.value_or(0));
  const char separator = separator_by(evidence, stated.decimal_mark == ',');
  if (stated.decimal_mark) return separator;

  // libwb writes commas into .tsv files, but always with decimal points.
  const std::string_view row = support::trim(evidence.row);
  if (separator == ',' && (state.extension() == ".tsv" || state.extension() == ".txt") &&
      is_number(row) && contains(row, ",") && !row.ends_with(',')) {
    state.fail({}, support::format("'{}' is two values, or one with a decimal comma: give "
                                   "--decimal-mark point for two, or --decimal-mark comma for one",
                                   support::excerpt(row)));
  }
  return separator;
}

}  // namespace ptxrt::matrix
