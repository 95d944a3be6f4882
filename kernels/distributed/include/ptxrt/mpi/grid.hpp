// The block distribution of matrices over a two-dimensional grid of ranks.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>

namespace ptxrt::mpi {

/// A rectangle of a matrix, which may be empty.
struct Block {
  std::size_t first_row = 0;
  std::size_t first_column = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;

  [[nodiscard]] std::size_t size() const { return rows * columns; }

  bool operator==(const Block&) const = default;
};

/// A communicator's ranks, laid out row by row. Copies share everything.
class Grid {
 public:
  /// Collective. `rows` must divide the number of ranks. The grid has communicators of its own.
  Grid(MPI_Comm communicator, int rows);

  /// Collective. The grid on which a product with an m x n result sends the least.
  static Grid for_product(MPI_Comm communicator, std::size_t m, std::size_t n);

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int columns() const { return columns_; }

  /// The calling rank's row and column in the grid.
  [[nodiscard]] int row() const { return rank_ / columns_; }
  [[nodiscard]] int column() const { return rank_ % columns_; }

  /// The part of a matrix that the caller holds, or that `rank` does. Each side is cut as evenly as
  /// it can be, with the longer pieces first.
  [[nodiscard]] Block block(std::size_t matrix_rows, std::size_t matrix_columns) const {
    return block(matrix_rows, matrix_columns, rank_);
  }
  [[nodiscard]] Block block(std::size_t matrix_rows, std::size_t matrix_columns, int rank) const;

  /// The communicators of all ranks, of the caller's row (ranked by column), and of the caller's
  /// column (ranked by row).
  [[nodiscard]] MPI_Comm communicator() const { return *all_; }
  [[nodiscard]] MPI_Comm row_communicator() const { return *row_; }
  [[nodiscard]] MPI_Comm column_communicator() const { return *column_; }

 private:
  int rows_;
  int columns_ = 0;
  int rank_;
  std::shared_ptr<MPI_Comm> all_;
  std::shared_ptr<MPI_Comm> row_;
  std::shared_ptr<MPI_Comm> column_;
};

}  // namespace ptxrt::mpi
