// Cuts a product's dimensions into the ranks' blocks and into SUMMA's panels.
#pragma once

#include <cstddef>
#include <vector>

namespace ptxrt::mpi {

struct IndexRange {
  std::size_t first;
  std::size_t count;

  [[nodiscard]] std::size_t end() const { return first + count; }
};

/// Piece number `index` of `length`, cut into `pieces` as evenly as can be, the longer first.
IndexRange even_part(std::size_t length, std::size_t pieces, std::size_t index);

/// Some values of k, for which one column of the grid holds all of A, and one row all of B.
struct Panel {
  IndexRange k;
  int column_with_a;
  int row_with_b;
};

/// Panels that cover k, in order. There is one even if k is 0, since C must still be set.
std::vector<Panel> cut_into_panels(std::size_t k, int grid_rows, int grid_columns,
                                   std::size_t max_width);

}  // namespace ptxrt::mpi
