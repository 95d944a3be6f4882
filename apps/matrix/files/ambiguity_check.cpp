#include "ambiguity_check.hpp"

#include "support/format.hpp"

namespace ptxrt::matrix {

using support::format;

AmbiguityCheck::AmbiguityCheck(TextReader rows, const Headings& headings, const ReadState& state)
    : headings_(headings),
      state_(state),
      separator_(rows.separator()),
      first_line_(rows.location().line),
      first_(RowStyle::read(rows)),
      second_(rows.next_line() ? RowStyle::read(rows) : RowStyle{}) {}

void AmbiguityCheck::report(Shape shape) const {
  const TableOptions& stated = state_.table_options();
  if (!stated.decimal_mark) check_commas(shape);
  if (!stated.index_columns && headings_.index_columns() == 0 && shape.columns > 1)
    check_first_column(shape);
  if (!stated.header_lines && shape.rows > 1) check_first_row(shape);
}

void AmbiguityCheck::check_first_row(Shape shape) const {
  const auto [rows, columns] = shape;
  const auto header = headings_.last();
  if (header && header->width >= columns) return;  // it has its header

  const Elements& values = state_.elements();
  const bool is_whole = first_.integers >= columns;
  std::string_view ambiguity;
  if (is_whole && counts(columns, 1, 0)) {
    ambiguity = "counts the columns";
  } else if (is_whole && columns > 1 && second_.decimals >= columns &&
             holds_rising_integers(columns, 1)) {
    ambiguity = "has rising integers above decimals";
  } else if (first_.is_all_quoted() && second_.quoted < columns && first_.decimals == 0) {
    ambiguity = "alone is quoted";
  } else if (is_whole && state_.extension() == ".txt" && columns <= 2 && rows > 2 &&
             values.get(0) == rows - 1 && (columns == 1 || values.get(1) == 2)) {
    ambiguity = "gives the shape of the rest";
  } else {
    return;
  }
  state_.note(first_line_,
              format("the first row {}, and was read as values; give --header-lines {} if it is "
                     "a header, or --header-lines {} if it is not",
                     ambiguity, headings_.count() + 1, headings_.count()));
}

void AmbiguityCheck::check_first_column(Shape shape) const {
  const auto [rows, columns] = shape;
  constexpr std::string_view advice =
      "give --index-columns 1 if the first column is an index, or --index-columns 0 if it is not";
  const bool is_counter = rows > 1 && (counts(rows, columns, 0) || counts(rows, columns, 1));
  const auto header = headings_.last();
  const bool lacks_a_cell = header && header->width > 1 && header->width + 1 == columns;
  if (lacks_a_cell && is_counter && !state_.table_options().header_lines) {
    state_.fail(header->location, format("this line is a title, or a header that lacks a cell over "
                                         "an index column: {}",
                                         advice));
  }

  const bool stands_apart = first_.starts_with_integer && first_.decimals + 1 == first_.width;
  const bool starts_at_zero = first_.starts_with_integer && counts(1, 1, 0);
  std::string_view ambiguity;
  if (first_.quotes_only_first() && first_.starts_with_integer) {
    ambiguity = "alone is quoted";
  } else if (is_counter && first_.starts_with_integer &&
             (header || starts_at_zero || stands_apart || rows > 2)) {
    ambiguity = "counts the rows";  // 1 and 2 alone open too many small matrices to be worth a note
  } else if (stands_apart && (rows > 2 || starts_at_zero) && holds_rising_integers(rows, columns)) {
    ambiguity = "has rising integers beside decimals";
  } else if (lacks_a_cell && (first_.starts_with_integer || headings_.count_is_stated())) {
    ambiguity = "has no cell in the line above";
  } else {
    return;
  }
  state_.note(first_line_,
              format("the first column {}, and was read as values; {}", ambiguity, advice));
}

/// R's write.csv2 and pandas's decimal="," write one column as a name above lines such as "5,25".
void AmbiguityCheck::check_commas(Shape shape) const {
  const auto header = headings_.last();
  const bool may_be_one_column = separator_ == ',' && shape.columns == 2 && first_.width == 2 &&
                                 first_.decimals + first_.quoted + second_.decimals == 0;
  if (!may_be_one_column || !header || header->width != 1) return;
  constexpr std::string_view ambiguity =
      "this line names one column, but the commas below it make two: give --decimal-mark comma "
      "for one column of decimals, or --decimal-mark point for two columns";
  if (header->is_quoted_word) state_.fail(header->location, ambiguity);
  state_.note(header->location.line, ambiguity);
}

bool AmbiguityCheck::counts(std::size_t length, std::size_t step, std::size_t start) const {
  for (std::size_t i = 0; i < length; ++i) {
    if (state_.elements().get(i * step) != start + i) return false;
  }
  return true;
}

bool AmbiguityCheck::holds_rising_integers(std::size_t length, std::size_t step) const {
  long double previous = -1;
  for (std::size_t i = 0; i < length; ++i) {
    const long double value = state_.elements().get(i * step);
    if (!(value > previous) || value != std::trunc(value)) return false;
    previous = value;
  }
  return true;
}

}  // namespace ptxrt::matrix
