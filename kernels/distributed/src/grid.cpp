#include "ptxrt/mpi/grid.hpp"

#include "messages.hpp"
#include "panels.hpp"
#include "ptxrt/mpi/ranks.hpp"
#include "support/format.hpp"

namespace ptxrt::mpi {

Grid::Grid(MPI_Comm communicator, int rows) : rows_(rows), rank_(messages::rank_in(communicator)) {
  const int ranks = messages::size_of(communicator);
  messages::require_same(communicator, "the grid's number of rows", std::to_string(rows));
  run_together(communicator, [&] {
    if (rows > 0 && ranks % rows == 0) return;
    throw Error(ErrorKind::usage, support::format("a grid of {} cannot have {} rows",
                                                  support::count_of(ranks, "rank"), rows));
  });
  columns_ = ranks / rows;
  all_ = messages::split(communicator, 0);
  row_ = messages::split(communicator, row());
  column_ = messages::split(communicator, column());
}

Grid Grid::for_product(MPI_Comm communicator, std::size_t m, std::size_t n) {
  const int ranks = messages::size_of(communicator);
  // For each value of k, every other column of ranks is sent m values, and every other row n.
  const auto sent = [&](int rows) {
    const int columns = ranks / rows;
    return static_cast<double>(m) * (columns - 1) + static_cast<double>(n) * (rows - 1);
  };
  int best = ranks;  // A tie goes to more rows, whose blocks are less scattered in a file.
  for (int rows = ranks - 1; rows > 0; --rows) {
    if (ranks % rows == 0 && sent(rows) < sent(best)) best = rows;
  }
  return {communicator, best};
}

Block Grid::block(std::size_t matrix_rows, std::size_t matrix_columns, int rank) const {
  if (rank < 0 || rank >= rows_ * columns_) {
    throw Error(ErrorKind::usage,
                support::format("a {} x {} grid has no rank {}", rows_, columns_, rank));
  }
  const IndexRange down = even_part(matrix_rows, rows_, rank / columns_);
  const IndexRange across = even_part(matrix_columns, columns_, rank % columns_);
  return {down.first, across.first, down.count, across.count};
}

}  // namespace ptxrt::mpi
