// The arithmetic of an H100's tensor cores: D = A B + C for a tile of 16 rows.
//
// A floating-point sum is not a chain of fused multiply-adds. The core takes a block of exact
// products and the accumulator, aligns them all to the largest exponent, and drops the bits more
// than 25 places below it. It adds what is left exactly, and truncates the sum to FP32.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "arithmetic/formats.hpp"

namespace ptxrt::emulator {

enum class MatrixType : std::uint8_t {
  f16,
  bf16,
  tf32,
  e4m3,
  e5m2,
  f32,
  f64,
  s8,
  u8,
  s4,
  u4,
  b1,
  s32
};

constexpr unsigned bits_of(MatrixType type) {
  return std::array{16U, 16U, 32U, 8U, 8U, 32U, 64U, 8U, 8U, 4U, 4U, 1U, 32U}.at(
      static_cast<std::size_t>(type));
}

constexpr bool is_fp8(MatrixType type) {
  return type == MatrixType::e4m3 || type == MatrixType::e5m2;
}

struct MatrixForm {
  MatrixType a{};
  MatrixType b{};
  MatrixType c{};
  MatrixType d{};
  unsigned k = 0;
  unsigned block = 0;  ///< The values of k that one floating-point sum takes; 0 for all.

  /// An H100 has FP8 only in wgmma. For mma it converts to FP16, sums the lower and then the upper
  /// halves of the registers, and adds C last.
  bool widens_fp8 = false;

  bool negates = false;  ///< The products.
  bool saturates = false;
  bool uses_xor = false;  ///< Single bits are multiplied by `and` unless this is set.
  Rounding rounding{};    ///< Of f64.

  [[nodiscard]] std::size_t k_bytes() const { return k * bits_of(a) / 8; }
};

constexpr unsigned tile_rows = 16;

/// A row of A or a column of B, packed.
using KVector = std::array<std::byte, 128>;

struct MatrixA {
  std::array<KVector, tile_rows> rows;

  /// For each row, a bit for each byte that a sparse matrix leaves out. Such a byte is 0.
  std::array<std::uint64_t, tile_rows> absent{};
};

/// The bits of a column of C, which become those of D.
using AccumulatorColumn = std::array<std::uint64_t, tile_rows>;

void multiply_accumulate(const MatrixForm& form, const MatrixA& a, std::span<const KVector> b,
                         std::span<AccumulatorColumn> sums);

}  // namespace ptxrt::emulator
