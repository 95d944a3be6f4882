// What the blocked Cholesky kernels and their host code agree on. NVRTC reads this file too.
#pragma once

#include "../matmul/split_layout.hpp"

namespace ptxrt::potrf {

using gemm::Size;

/// How the sums of products are formed; the same three ways as in matmul.
enum class Engine { fma, mma, split };

// A block finishes a *tile* of 64 x 64 values at a time, a *strip* of 8 rows after another.
constexpr int tile_side = 64;
constexpr int strip_rows = 8;
constexpr int tile_threads = 128;
constexpr int tile_pitch = tile_side + 4;

/// In shared memory, after the ring of slices.
template <class Real>
struct alignas(32) Bench {
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  /// What a tile is made from stands a strip lower than the result, which takes its place.
  Real rows[strip_rows + tile_side][tile_pitch];
  Real strip[strip_rows][tile_pitch];
  Real roots[tile_side];  ///< U's diagonal, while `rows` has their reciprocals.
  unsigned messages[2];
  // NOLINTEND(modernize-avoid-c-arrays)
};

/// For fma and mma. Doubles by fma go shallow, to fit the 64 KiB of sm_75.
constexpr gemm::TileShape sum_shape(Engine engine, int real_bytes) {
  const bool shallow = engine == Engine::fma && real_bytes == 8;
  return {.engine = engine == Engine::mma ? gemm::Engine::mma : gemm::Engine::fma,
          .real_bytes = real_bytes,
          .rows = tile_side,
          .columns = tile_side,
          .warp_rows = 32,
          .warp_columns = 32,
          .depth = shallow ? 8 : 16,
          .stages = shallow ? 2 : 4,
          .blocks_per_sm = 2,
          .expects_transposed_a = true};
}

/// For split: the high and the low parts of two tiles, twice.
constexpr unsigned tile_plane_bytes = tile_side * tile_side * 2;
constexpr unsigned split_stage_bytes = 4 * tile_plane_bytes;

constexpr Size ring_bytes(Engine engine, int real_bytes) {
  const gemm::TileShape shape = sum_shape(engine, real_bytes);
  return engine == Engine::split ? 2 * split_stage_bytes : shape.stages * shape.slice_bytes();
}

/// The trailing update goes by *squares* of 128 x 128, each the work of eight warps.
constexpr unsigned square_side = 128;
constexpr unsigned square_warps = 8;
constexpr gemm::TileShape update_shape = [] {
  gemm::TileShape shape = tile_shape(gemm::Engine::fed_mma, 8, square_side, square_side);
  shape.expects_transposed_a = true;
  return shape;
}();

/// Counters that start at zero, through which blocks wait for each other.
struct Progress {
  unsigned* tickets;   ///< How many tiles have been taken.
  unsigned* finished;  ///< For each column of tiles, how many above the diagonal are final.

  /// For each row of squares, how many warps have brought theirs up to date; or null, if the launch
  /// comes after all that it needs.
  unsigned* updated;
};

/// The first rows of what is left to factor. Places are counted from its corner.
struct Band {
  Size order;  ///< Of all that is left.
  Size pitch;
  unsigned tile_rows;
  Progress progress;
  void* relay;  ///< A tile for each row of them, which starts as zeros; see relay.cuh.

  // For split alone.
  const int* exponents;   ///< By which each column is scaled.
  unsigned char* panels;  ///< The band's rows of U, packed as split_layout.hpp says.
};

/// A matrix in any orientation. A step backwards is a Size that has wrapped around.
struct Steps {
  Size row;
  Size column;
};

/// Vᵀ X = B, for an upper triangular V.
struct Substitution {
  Size order;
  Size columns;
  Steps v;
  Size b_row_step;
};

/// The squares on and above the diagonal, in runs of `width` along the rows.
struct Triangle {
  unsigned side;
  unsigned width;

  [[nodiscard]] constexpr unsigned runs_above(unsigned row) const {
    const unsigned whole = row / width;
    const unsigned skipped = whole * (whole - 1) / 2 * width + whole * (row % width);
    return row * ((side + width - 1) / width) - skipped;
  }
  [[nodiscard]] constexpr unsigned runs() const { return runs_above(side); }
};

constexpr unsigned run_width(Engine engine) { return engine == Engine::split ? 2 : 1; }

}  // namespace ptxrt::potrf
