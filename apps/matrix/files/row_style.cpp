#include "row_style.hpp"

#include <algorithm>

#include "cells.hpp"

namespace ptxrt::matrix {

RowStyle RowStyle::read(TextReader& text) {
  RowStyle style;
  for (std::size_t i = 0;; ++i) {
    const bool is_quoted = text.is_at_quote();
    const auto cell = text.next_cell();
    if (!cell) return style;
    if (cell->text.empty()) continue;
    const bool is_integer = std::ranges::all_of(cell->text, is_digit);
    const bool has_mark = cell->text.find_first_of(".,eE") != std::string_view::npos;
    if (i == 0) style = {.starts_quoted = is_quoted, .starts_with_integer = is_integer};
    style.width = i + 1;
    style.quoted += is_quoted ? 1 : 0;
    style.integers += is_integer ? 1 : 0;
    style.decimals += has_mark && is_number(cell->text) ? 1 : 0;
  }
}

}  // namespace ptxrt::matrix
