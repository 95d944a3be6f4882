#include "separator.hpp"

#include <algorithm>

#include "cells.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

using support::contains;

constexpr std::string_view delimiters = ";,\t \"";

/// The start of a line, with 0.0 or x for each quoted cell, whose commas separate nothing.
std::string outline_of(std::string_view line) {
  constexpr std::size_t enough = 256;
  line = line.substr(0, line.find_first_of(delimiters, enough));
  std::string outline(support::take_until(line, '"'));
  while (!line.empty()) {
    outline += is_number(support::trim(support::take_until(line, '"'))) ? "0.0" : "x";
    outline += support::take_until(line, '"');
  }
  return outline;
}

struct Census {
  std::size_t numbers = 0;
  std::size_t others = 0;
};

Census census_of(std::string outline) {
  std::ranges::replace_if(
      outline, [](char c) { return delimiters.find(c) != std::string_view::npos; }, ' ');
  Census census;
  for (const auto word : support::split(outline, ' ')) {
    if (!word.empty()) ++(is_number(word) ? census.numbers : census.others);
  }
  return census;
}

/// "1 2" has them, but "1 234" may be one number.
bool has_spaces_between_numbers(std::string_view outline) {
  return std::ranges::any_of(support::split(outline, '\t'), [](std::string_view cell) {
    cell = support::trim(cell);
    support::take_until(cell, ' ');
    return !cell.empty() && std::ranges::find_if_not(cell, is_digit) - cell.begin() != 3;
  });
}

struct Evidence {
  std::string row;  ///< The first line of numbers alone, else the last with one, else the last.
  bool has_spaces = false;
};

/// Titles and headers have punctuation of their own, so the lines with numbers count first.
Evidence gather_evidence(TextReader sample, std::size_t header_lines) {
  constexpr int enough_lines = 100;
  while (header_lines != 0 && sample.next_line()) --header_lines;
  Evidence evidence;
  bool is_certain = false;
  bool saw_number = false;
  for (int i = 0; i < enough_lines && sample.next_line(); ++i) {
    const std::string outline = outline_of(sample.rest_of_line());
    const Census census = census_of(outline);
    if (!is_certain && (census.numbers != 0 || !saw_number)) evidence.row = outline;
    saw_number = saw_number || census.numbers != 0;
    if (census.others != 0 || census.numbers < 2) continue;
    is_certain = true;
    evidence.has_spaces = evidence.has_spaces || has_spaces_between_numbers(outline);
  }
  return evidence;
}

/// In a table with decimal commas, they also separate if they touch a quoted cell, for which the
/// outline has 0.0 or x, or if one word has two of them.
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

/// Excel's way to say it.
std::optional<char> declared_separator(TextReader sample) {
  if (!sample.next_line()) return std::nullopt;
  std::string_view line = sample.rest_of_line();
  support::consume(line, "\"");
  const bool declares = support::consume(line, "sep=") && line.find_first_of(",;|:\t ") == 0;
  return declares ? std::optional(line[0]) : std::nullopt;
}

}  // namespace

char find_separator(TextReader& text, const Reading& reading) {
  if (const auto declared = declared_separator(text.sample())) {
    text.next_line();
    return *declared;
  }
  const TableOptions& stated = reading.table_options();
  const Evidence evidence = gather_evidence(text.sample(), stated.header_lines.value_or(0));
  const char separator = separator_by(evidence, stated.decimal_mark == ',');
  if (stated.decimal_mark) return separator;

  // libwb writes commas into .tsv files, but always with decimal points.
  const std::string_view row = support::trim(evidence.row);
  if (separator == ',' && (reading.extension() == ".tsv" || reading.extension() == ".txt") &&
      is_number(row) && contains(row, ",") && !row.ends_with(',')) {
    reading.fail({},
                 support::format("'{}' is two values, or one with a decimal comma: give "
                                 "--decimal-mark point for two, or --decimal-mark comma for one",
                                 support::excerpt(row)));
  }
  return separator;
}

}  // namespace ptxrt::matrix
