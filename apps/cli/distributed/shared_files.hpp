// Matrix files as a whole job reads and writes them. Every call is collective. Each rank goes to a
// regular .npy file itself; all else passes through rank 0.
#pragma once

#include "../matmul_request.hpp"
#include "matrix/npy.hpp"
#include "ptxrt/mpi/grid.hpp"

namespace ptxrt::cli {

/// Whether `holds` is true on at least one rank.
bool on_any_rank(bool holds);

template <Real T>
class SharedInput {
 public:
  /// Rank 0 calls `read_whole`, unless the ranks can read `path` themselves.
  SharedInput(std::string path,
              const std::function<matrix::Matrix<T>(matrix::Digits&)>& read_whole);

  [[nodiscard]] Sides sides() const { return facts_.sides; }
  [[nodiscard]] const matrix::Digits& digits() const { return facts_.digits; }

  /// Each rank asks for the block that it wants.
  [[nodiscard]] matrix::Matrix<T> read(const mpi::Block& block) const;

  /// read() for blocks that together cover the matrix, with a note if values are rounded.
  [[nodiscard]] matrix::Matrix<T> read_own(const mpi::Block& block, const TableFlags& flags) const;

 private:
  /// What rank 0 tells the others.
  struct Facts {
    Sides sides;
    matrix::Digits digits;
    std::optional<matrix::NpyHeader> header;
  };

  std::string path_;
  Facts facts_{};
  matrix::Matrix<T> whole_;
};

/// Making one fails at once for a path that will not do. An existing file stays as it is until
/// every rank has written its block.
class SharedOutput {
 public:
  explicit SharedOutput(std::string path);

  /// Each rank brings its block of a matrix with these sides.
  template <Real T>
  void write(const mpi::Grid& grid, Sides sides, const matrix::Matrix<T>& block);

 private:
  void write_in_place(matrix::NpyHeader header, const mpi::Block& block,
                      std::span<const std::byte> elements) const;

  std::string path_;
  bool is_for_every_rank_ = false;
  std::unique_ptr<matrix::MatrixWriter> writer_;  ///< Until write(), only for a pipe or a device.
};

}  // namespace ptxrt::cli
