// How a warp's registers hold the operands of a tensor-core instruction. Let g = lane / 4 and
// t = lane % 4. A word is 32 bits, or 64 for f64.
#pragma once

#include "decoder.hpp"
#include "matrix/tensor_core.hpp"
#include "warp.hpp"

namespace ptxrt::emulator {

struct MatrixShape {
  unsigned m;
  unsigned n;
  unsigned k;
};

/// Takes a modifier such as .m16n8k16.
MatrixShape take_matrix_shape(Decoder& decoder);

/// Takes the next of the modifiers that are matrix types, if there is one.
std::optional<MatrixType> take_matrix_type(Decoder& decoder);
MatrixType require_matrix_type(Decoder& decoder);

/// Takes .satfinite, the operation on single bits and the rounding. Refuses types that do not go
/// together, and a k that the core does not have.
void finish_form(Decoder& decoder, MatrixForm& form);

/// The slots of a vector operand, which must have `count` registers.
std::vector<Slot> source_registers(Decoder& decoder, std::size_t operand, std::size_t count);
std::vector<Slot> destination_registers(Decoder& decoder, std::size_t operand, std::size_t count);

constexpr std::size_t word_bytes(MatrixType type) { return type == MatrixType::f64 ? 8 : 4; }

/// The registers that hold `vectors` rows of A or columns of B, each of `k_bytes`.
constexpr std::size_t operand_registers(MatrixType type, std::size_t vectors, std::size_t k_bytes) {
  return vectors * k_bytes / word_bytes(type) / warp_size;
}

constexpr std::size_t accumulator_registers(MatrixType type, std::size_t rows,
                                            std::size_t columns) {
  return rows * columns / warp_size / (type == MatrixType::f16 ? 2 : 1);
}

/// Where a lane's register is in a tile of `groups` times 8 rows of A, or columns of B.
struct OperandPlace {
  unsigned vector;
  unsigned word;
};

constexpr OperandPlace operand_place(std::size_t index, unsigned lane, unsigned groups) {
  const auto number = static_cast<unsigned>(index);
  return {lane / 4 + 8 * (number % groups), lane % 4 + 4 * (number / groups)};
}

/// Where a lane's element is in an accumulator of `groups` times 8 rows.
struct AccumulatorPlace {
  unsigned row;
  unsigned column;
};

constexpr AccumulatorPlace accumulator_place(std::size_t element, unsigned lane, unsigned groups) {
  const auto number = static_cast<unsigned>(element);
  return {lane / 4 + 8 * (number / 2 % groups),
          2 * (lane % 4) + number % 2 + 8 * (number / 2 / groups)};
}

/// The operands of one multiply_accumulate(), on their way from and to a warp's registers. It also
/// follows undefined values: one in a row of A spoils that row of D, and likewise a column of B.
class WarpTile {
 public:
  static constexpr unsigned max_columns = 256;

  /// `rows` is 8 or 16.
  WarpTile(Warp& warp, const MatrixForm& form, unsigned rows, unsigned columns);

  void load_a(std::span<const Slot> registers);

  /// Loads eight columns of B, from `first` on.
  void load_b(std::span<const Slot> registers, unsigned first);

  /// For operands that come from memory. A sparse A is given in its stored form.
  KVector& row_of_a(unsigned row) { return a_.rows[row]; }
  KVector& column_of_b(unsigned column) { return b_[column]; }
  void spoil_row(unsigned row, Origin origin);
  void spoil_column(unsigned column, Origin origin);

  /// Spreads the stored half of a sparse A over its rows, as the `metadata` of the lanes that
  /// `selector` picks says.
  void expand_sparse_a(Slot metadata, unsigned selector);

  /// Computes D. Without registers, C is zero.
  void multiply(std::span<const Slot> c, std::span<const Slot> d);

 private:
  void load_vectors(std::span<const Slot> registers, unsigned groups, KVector* vectors,
                    Origin* origins);
  void follow_undefined(std::span<const Slot> c, std::span<const Slot> d);

  Warp& warp_;
  const MatrixForm& form_;
  unsigned groups_;
  unsigned columns_;
  MatrixA a_;
  std::array<KVector, max_columns> b_;
  std::array<AccumulatorColumn, max_columns> sums_;
  std::array<Origin, tile_rows> row_origins_{};
  std::array<Origin, max_columns> column_origins_{};
  bool has_undefined_ = false;
};

}  // namespace ptxrt::emulator
