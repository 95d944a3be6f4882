#include "panels.hpp"

#include <algorithm>

namespace ptxrt::mpi {

IndexRange even_part(std::size_t length, std::size_t pieces, std::size_t index) {
  const std::size_t shorter = length / pieces;
  const std::size_t longer_count = length % pieces;
  return {index * shorter + std::min(index, longer_count),
          shorter + (index < longer_count ? 1 : 0)};
}

std::vector<Panel> cut_into_panels(std::size_t k, int grid_rows, int grid_columns,
                                   std::size_t max_width) {
  std::vector<Panel> panels;
  int column = 0;
  int row = 0;
  std::size_t done = 0;
  do {
    const std::size_t a_end = even_part(k, grid_columns, column).end();
    const std::size_t b_end = even_part(k, grid_rows, row).end();
    const std::size_t width = std::min(max_width, std::min(a_end, b_end) - done);
    panels.push_back({{done, width}, column, row});
    done += width;
    if (done == a_end) ++column;
    if (done == b_end) ++row;
  } while (done < k);
  return panels;
}

}  // namespace ptxrt::mpi
