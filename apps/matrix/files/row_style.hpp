#pragma once

#include "text_reader.hpp"

namespace ptxrt::matrix {

/// How a line of a table is spelled, which is often all that tells labels from values: R quotes its
/// labels, and pandas writes labels as integers and floats always with a decimal mark.
struct RowStyle {
  std::size_t width = 0;     ///< The number of cells, up to the last non-empty one.
  std::size_t quoted = 0;    ///< The cells in double quotes.
  std::size_t integers = 0;  ///< The cells of digits alone.
  std::size_t decimals = 0;  ///< The numbers with a decimal mark or an exponent.
  bool starts_quoted = false;
  bool starts_with_integer = false;

  /// Reads the style of the line that starts at `text`, and leaves `text` at the end of that line.
  static RowStyle read(TextReader& text);

  [[nodiscard]] bool is_all_quoted() const { return width != 0 && quoted == width; }
  [[nodiscard]] bool quotes_only_first() const { return starts_quoted && quoted == 1 && width > 1; }
};

}  // namespace ptxrt::matrix
