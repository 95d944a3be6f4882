// What the blocked Cholesky kernels and their plan functions agree on. NVRTC reads this file too.
#pragma once

#include "gemm/split_layout.hpp"

namespace ptxrt::ops::potrf {

using gemm::Math;

// A block finishes one tile of 64 x 64 values at a time, in strips of 8 rows.
constexpr int tile_side = 64;
constexpr int strip_rows = 8;
constexpr int tile_threads = 128;
constexpr int tile_pitch = tile_side + 4;

/// A block's shared memory, which follows the stages of its pipeline.
template <class Real>
struct alignas(32) SharedStorage {
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  /// The finished tile. Its input is staged one strip lower, and is overwritten as the result
  /// grows.
  Real rows[strip_rows + tile_side][tile_pitch];
  Real strip[strip_rows][tile_pitch];
  Real roots[tile_side];  ///< U's diagonal; meanwhile `rows` has the reciprocals.
  unsigned broadcast[2];
  // NOLINTEND(modernize-avoid-c-arrays)
};

/// The GEMM tile shape of the tile update, for FMA and MMA. FP64 by FMA uses fewer and smaller
/// stages, to fit the 64 KiB of sm_75.
constexpr gemm::TileShape tile_update_shape(Math math, DataType type) {
  const bool shallow = math == Math::fma && type == DataType::f64;
  return {.math = math,
          .type = type,
          .rows = tile_side,
          .columns = tile_side,
          .warp_rows = 32,
          .warp_columns = 32,
          .tile_k = shallow ? 8 : 16,
          .stages = shallow             ? 2
                    : math == Math::fma ? 3
                                        : 4,
          .blocks_per_sm = 2,
          .expects_transposed_a = true,
          .expects_any_strides = true};
}

/// A stage of the FP16-split tile update holds the high and the low planes of two tiles. There are
/// two stages.
constexpr unsigned tile_plane_bytes = tile_side * tile_side * 2;
constexpr unsigned split_stage_bytes = 4 * tile_plane_bytes;

/// The shared memory of the tile update's pipeline.
constexpr Size stages_bytes(Math math, DataType type) {
  const gemm::TileShape shape = tile_update_shape(math, type);
  return math == Math::split ? 2 * split_stage_bytes : shape.stages * shape.stage_bytes();
}

/// The trailing update (SYRK) works in tiles of 128 x 128, each shared by eight warps.
constexpr unsigned syrk_tile_side = 128;
constexpr unsigned syrk_warps = 8;
constexpr gemm::TileShape syrk_shape = [] {
  gemm::TileShape shape =
      find_tile(gemm::manifest::fed_mma, DataType::f64, syrk_tile_side, syrk_tile_side);
  shape.expects_transposed_a = true;
  return shape;
}();

/// Counters that start at zero, through which blocks wait for each other.
struct Progress {
  unsigned* tickets;   ///< How many tiles have been taken.
  unsigned* finished;  ///< For each column of tiles, how many above the diagonal are final.

  /// For each row of SYRK tiles, how many warps have finished updating it. It is null if the launch
  /// does not overlap a trailing update.
  unsigned* updated;
};

/// A panel: the first rows of the trailing matrix. Tile coordinates count from its first diagonal
/// element.
struct Panel {
  Size order;  ///< The order of the trailing matrix.
  Size pitch;
  unsigned tile_rows;
  bool keeps_lower;  ///< Otherwise the tiles below the diagonal are zeroed.
  Progress progress;
  void* handoff;  ///< One zeroed tile for each row of tiles; see handoff.cuh.

  // Only the FP16 split uses these two.
  const int* exponents;   ///< The power of two that scales each column.
  unsigned char* packed;  ///< The panel's rows of U, packed as split_layout.hpp describes.
};

/// The upper triangle of a `side` x `side` grid of SYRK tiles, with `width` adjacent tiles of a row
/// counted as one.
struct Triangle {
  unsigned side;
  unsigned width;

  [[nodiscard]] constexpr unsigned tiles_above(unsigned row) const {
    const unsigned whole = row / width;
    const unsigned skipped = whole * (whole - 1) / 2 * width + whole * (row % width);
    return row * ((side + width - 1) / width) - skipped;
  }
  [[nodiscard]] constexpr unsigned tiles() const { return tiles_above(side); }
};

/// The width of a SYRK block's tile, in units of syrk_tile_side.
constexpr unsigned syrk_tile_width(Math math) { return math == Math::split ? 2 : 1; }

// The SYRK has two consumer warpgroups and a producer warpgroup. In FP32, each stage of its
// pipeline is a packed tile with two 8-byte barriers.
constexpr unsigned syrk_threads = 3 * 128;
constexpr unsigned split_syrk_stages = 7;
constexpr unsigned split_syrk_shared_bytes = split_syrk_stages * (split::packed_tile_bytes + 16);

}  // namespace ptxrt::ops::potrf
