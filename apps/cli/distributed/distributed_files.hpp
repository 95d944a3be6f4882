// Matrix files that all ranks read or write together. Every call is collective. Each rank accesses
// a regular .npy file itself; any other file passes through rank 0.
#pragma once

#include "../matmul_request.hpp"
#include "matrix/npy.hpp"
#include "ptxrt/mpi/grid.hpp"

namespace ptxrt::cli {

/// Whether `holds` is true on at least one rank.
bool on_any_rank(bool holds);

template <Real T>
class DistributedInput {
 public:
  /// Rank 0 calls `read_whole`, unless the ranks can read `path` themselves.
  DistributedInput(std::string path,
                   const std::function<matrix::Matrix<T>(matrix::Digits&)>& read_whole);

  [[nodiscard]] Dimensions dimensions() const { return metadata_.dimensions; }
  [[nodiscard]] const matrix::Digits& digits() const { return metadata_.digits; }

  /// Reads a block, which may differ from rank to rank.
  [[nodiscard]] matrix::Matrix<T> read(const mpi::Block& block) const;

  /// As read(), for blocks that together cover the matrix. Prints a note if values are rounded.
  [[nodiscard]] matrix::Matrix<T> read_own(const mpi::Block& block, const TableFlags& flags) const;

 private:
  /// What rank 0 broadcasts about the file.
  struct Metadata {
    Dimensions dimensions;
    matrix::Digits digits;
    std::optional<matrix::NpyHeader> header;
  };

  std::string path_;
  Metadata metadata_{};
  matrix::Matrix<T> whole_;
};

/// An output file. The constructor throws if the path cannot be written. An existing file is
/// replaced only after every rank has written its block.
class DistributedOutput {
 public:
  explicit DistributedOutput(std::string path);

  /// Writes a matrix of these dimensions, of which each rank passes its block.
  template <Real T>
  void write(const mpi::Grid& grid, Dimensions dimensions, const matrix::Matrix<T>& block);

 private:
  void write_in_place(matrix::NpyHeader header, const mpi::Block& block,
                      std::span<const std::byte> elements) const;

  std::string path_;
  bool is_for_every_rank_ = false;

  /// Open before write() only for a pipe or a device.
  std::unique_ptr<matrix::MatrixWriter> writer_;
};

}  // namespace ptxrt::cli
