#pragma once

#include <vector>

#include "tensor_map.hpp"

namespace ptxrt::emulator {

/// The part of a tensor that one TMA instruction copies, row by row. A row is a run of elements
/// along the first dimension, or in an interleaved layout one slice of channels.
class TensorBox {
 public:
  using Coordinates = std::array<std::int32_t, TensorMapFields::max_rank>;

  /// The part of a row that lies within the tensor. It is empty if none does.
  struct Row {
    Address address = 0;
    std::size_t offset = 0;  ///< Within the row.
    std::size_t bytes = 0;
  };

  /// With im2col, `offsets` move the pixels that are read, in W, H and D.
  TensorBox(const TensorMapFields& map, const Coordinates& corner, const Coordinates& offsets);

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] std::size_t row_bytes() const { return row_bytes_; }

  /// Where a byte of a row is kept, for a box that starts at `tile` in shared memory.
  [[nodiscard]] Address shared_address(Address tile, std::size_t row, std::size_t offset) const;

  /// The most bytes of a row that stay together in shared memory.
  [[nodiscard]] std::size_t piece_bytes() const { return map_.swizzle != 0 ? 16 : row_bytes_; }

  /// Turns a row that was loaded into what TMA delivers: it fills the part outside the tensor, and
  /// rounds TF32.
  void finish_load(const Row& row, std::byte* bytes) const;

 private:
  using Position = std::array<std::int64_t, TensorMapFields::max_rank>;

  void add_row(const Position& start);
  void add_tile(const Position& corner);
  void add_column(Position pixel, const Coordinates& offsets);

  TensorMapFields map_;
  std::size_t element_bytes_;
  std::size_t row_bytes_;
  std::vector<Row> rows_;
};

}  // namespace ptxrt::emulator
