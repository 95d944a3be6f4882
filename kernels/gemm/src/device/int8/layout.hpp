// What the INT8 kernels for FP64 and their plan function agree on. NVRTC reads this file too.
#pragma once

#include "gemm/params.hpp"
#include "gemm/split_layout.hpp"

namespace ptxrt::ops::int8 {

// NOLINTBEGIN(modernize-avoid-c-arrays)

// A line is a row of A or a column of B. A chunk is 128 values of K. A packed tile holds one chunk
// of 128 lines as bytes, in the swizzled layout that the tensor cores read from shared memory.
constexpr unsigned chunk_k = 128;
constexpr unsigned tile_lines = 128;
constexpr unsigned tile_bytes = tile_lines * chunk_k;

/// The longest K of one pass. Its sums of byte products fit in 32 bits.
constexpr Size max_k = 65536;

// There is a plane of packed tiles for each modulus. A last, shorter one has the magnitudes of one
// value in 16, for the guard.
constexpr unsigned max_moduli = 16;
constexpr unsigned sample_plane = max_moduli;
constexpr unsigned planes = max_moduli + 1;
constexpr unsigned sample_step = 16;

struct Modulus {
  int value;
  float reciprocal;
  unsigned byte_weights[2];  ///< 256^i modulo the value, for the eight bytes of an integer.
  unsigned bias_32;          ///< -2^31 modulo the value.
  unsigned bias_64;          ///< -2^63 modulo the value.
};

/// An integer of up to 126 bits, as signed multiples of 1, 2^42 and 2^84.
constexpr int limb_bits = 42;
using Limbs = double[3];

/// The Chinese remainder theorem for the first `count` moduli, whose product is P.
struct Basis {
  unsigned count;
  double max_norm;        ///< Just under sqrt(P / 2).
  double top_reciprocal;  ///< 2^84 / P
  Limbs product;
  Limbs weights[max_moduli];  ///< Each is 1 modulo its own modulus, and 0 modulo the others.
};

/// The bases that a call tries in turn. If neither serves, the product is computed in FP64.
constexpr int levels = 2;
constexpr unsigned level_moduli[levels] = {14, max_moduli};

struct ModuliTable {
  Modulus moduli[max_moduli];
  Basis bases[levels];
};

/// What the first pass finds of a line.
struct LineSummary {
  double largest;  ///< In magnitude. It is NaN if the line must be multiplied in FP64.
  double largest_sample;
  int exponents[levels];   ///< The power of two that scales it.
  unsigned first_nonzero;  ///< Along K. The range is empty for a line of zeros.
  unsigned end_nonzero;
};

/// The state of one pass over K, at the start of the workspace.
struct Control {
  unsigned probe_failures[levels];
  unsigned failed_tiles;
};

/// A tile of C with too many failures of the guard to recompute them one by one. There is a bit for
/// each pair of adjacent elements.
struct FailedTile {
  unsigned row;
  unsigned column;
  unsigned pairs[tile_lines * tile_lines / 64];
};

/// Some lines of one operand, and the place of their packed tiles.
struct Panel {
  LineSummary* summaries;  ///< Those of all the operand's lines.

  /// For each 128 lines, the chunks of one plane after another.
  unsigned char* packed;

  /// For each line and chunk, the number of faint values; guard.cuh explains the word.
  unsigned char* faint_counts;

  Size first;
  Size step;  ///< From one line to the next. It is 1 except in a probe.
  unsigned count;

  [[nodiscard]] constexpr Size line(unsigned index) const { return first + index * step; }
};

// A block is 2 x 2 tiles of C, and a panel has up to 32 of them on a side.
constexpr unsigned block_lines = 2 * tile_lines;
constexpr unsigned max_panel_blocks = 32;

struct BlockList {
  gemm::Part part;  ///< Of C, which the blocks cover.
  unsigned count;
  struct {
    unsigned char row;
    unsigned char column;
  } blocks[max_panel_blocks * max_panel_blocks];
};

/// The product of a panel of A and a panel of B. A probe takes a sample of the lines with a given
/// level, stores nothing, and only counts the failures of the guard.
struct PanelProduct {
  Control* control;
  FailedTile* failed_tiles;

  /// For each tile of each listed block, the planes' results, in the order of the accumulators.
  unsigned char* residues;

  Panel a;
  Panel b;
  unsigned chunks;
  int probed_level;  ///< `levels` unless this is a probe.
  unsigned allowed_failures[levels];

  [[nodiscard]] constexpr unsigned sample_chunks() const {
    return (chunks + sample_step - 1) / sample_step;
  }
  [[nodiscard]] constexpr unsigned plane_chunks(unsigned plane) const {
    return plane == sample_plane ? sample_chunks() : chunks;
  }

  /// The place of a plane's first packed tile, for the lines of a tile of C.
  [[nodiscard]] constexpr Size packed_offset(Size tile, unsigned plane) const {
    return (tile * (max_moduli * chunks + sample_chunks()) + Size{plane} * chunks) * tile_bytes;
  }

  /// The place of one plane's results, for one of a listed block's four tiles.
  static constexpr Size residues_offset(Size block, unsigned tile, unsigned plane) {
    return ((block * 4 + tile) * planes + plane) * tile_bytes;
  }

  /// The level that this product uses, or `levels` if it has nothing to do.
  [[nodiscard]] constexpr int level() const {
    int level = 0;
    while (level < probed_level && control->probe_failures[level] > allowed_failures[level])
      ++level;
    return probed_level == levels || level == probed_level ? level : levels;
  }
};

// NOLINTEND(modernize-avoid-c-arrays)

// The passes over the operands give eight threads to a line.
constexpr unsigned line_threads = 8;
constexpr unsigned measure_threads = 128;
constexpr unsigned convert_threads = 256;
constexpr unsigned reconstruct_threads = 256;

// Hopper's product has two consumer warpgroups and a producer warp. A stage holds a tile of A and
// two of B, and has two 8-byte barriers.
constexpr unsigned hopper_threads = 2 * 128 + 32;
constexpr unsigned hopper_stages = 4;
constexpr unsigned hopper_shared_bytes = hopper_stages * (3 * tile_bytes + 16);

constexpr unsigned portable_threads = 256;
constexpr unsigned portable_stages = 3;
constexpr unsigned portable_shared_bytes = portable_stages * 2 * tile_bytes;

/// The FP64 mainloops that recompute failed tiles.
constexpr gemm::TileShape hopper_fallback =
    find_tile(gemm::manifest::fed_mma, DataType::f64, tile_lines, tile_lines);
constexpr gemm::TileShape portable_fallback =
    find_tile(gemm::manifest::mma, DataType::f64, tile_lines / 2, tile_lines / 2);

}  // namespace ptxrt::ops::int8
