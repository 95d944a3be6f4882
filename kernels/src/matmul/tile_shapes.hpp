// The tilings of tile.cuh and fed.cuh, for the kernels and for the host. NVRTC reads this file too,
// and kernels/CMakeLists.txt builds a variant for each row of its table.
#pragma once

namespace ptxrt::gemm {

enum class Engine { fma, mma, fed_fma, fed_mma };

/// What fed.cuh has beside the threads that multiply.
constexpr int feeding_threads = 128;

/// The last tiles of fed.cuh, which it cuts along K.
struct Tail {
  unsigned first;
  unsigned tiles;
  unsigned parts;
};

struct TileShape {
  Engine engine;
  int real_bytes;
  int rows;  ///< Of C, for a block.
  int columns;
  int warp_rows;
  int warp_columns;
  int depth;  ///< Values of K in each of the `stages` slices that shared memory holds.
  int stages;
  int blocks_per_sm;

  // What a slice takes on an H100, fitted to timings of the mixed shapes.
  int busy_ns = 0;  ///< Of an SM's time, if it has enough blocks.
  int lone_ns = 0;  ///< Of a block's own, at the least.

  bool expects_transposed_a = false;  ///< It is then fastest where memory holds A's transpose.

  [[nodiscard]] constexpr bool uses_fma() const {
    return engine == Engine::fma || engine == Engine::fed_fma;
  }
  [[nodiscard]] constexpr bool is_fed() const {
    return engine == Engine::fed_fma || engine == Engine::fed_mma;
  }
  [[nodiscard]] constexpr int threads() const {
    return 32 * (rows / warp_rows) * (columns / warp_columns);
  }

  /// Whether a slice of A is stored depth by depth, as B's always is. Reading four rows at once
  /// puts them in different register banks, without which two FMAs in three take a cycle more.
  [[nodiscard]] constexpr bool transposes_a() const { return uses_fma() || expects_transposed_a; }

  // With these pads, no two of the lanes that read together meet in a bank.
  [[nodiscard]] constexpr int a_pitch() const {
    return transposes_a() ? rows + 4 : depth + 32 / real_bytes;
  }
  [[nodiscard]] constexpr int b_pitch() const { return columns + 4; }

  [[nodiscard]] constexpr int a_values() const {
    return (transposes_a() ? depth : rows) * a_pitch();
  }
  [[nodiscard]] constexpr int slice_bytes() const {
    return (a_values() + depth * b_pitch()) * real_bytes;
  }

  /// With two barriers for each stage.
  [[nodiscard]] constexpr int shared_bytes() const { return stages * (slice_bytes() + 16); }
};

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr TileShape tile_shapes[] = {
    {Engine::fma, 4, 128, 128, 64, 32, 16, 3, 2, 1650, 1280},
    {Engine::fma, 4, 64, 64, 32, 32, 16, 3, 4, 480, 540},
    {Engine::fma, 4, 32, 32, 16, 16, 32, 3, 6, 380, 540},
    {Engine::fma, 8, 64, 64, 32, 32, 16, 2, 3, 810, 640},
    {Engine::mma, 4, 128, 64, 64, 32, 32, 3, 2, 1160, 1330},
    {Engine::mma, 4, 64, 64, 32, 32, 32, 3, 3, 660, 730},
    {Engine::mma, 4, 32, 32, 16, 16, 64, 3, 4, 540, 650},
    {Engine::mma, 4, 128, 32, 32, 32, 32, 3, 3, 710, 740},
    {Engine::mma, 4, 16, 128, 16, 32, 32, 3, 3, 530, 480},
    {Engine::mma, 4, 64, 16, 16, 16, 64, 3, 3, 620, 540},
    {Engine::mma, 4, 16, 16, 16, 16, 64, 3, 8, 260, 660},
    {Engine::mma, 8, 64, 64, 32, 32, 16, 3, 3, 340, 360},
    {Engine::mma, 8, 32, 32, 16, 16, 32, 3, 4, 270, 270},
    {Engine::mma, 8, 16, 64, 16, 16, 32, 3, 3, 320, 280},
    {Engine::mma, 8, 64, 16, 16, 16, 32, 3, 3, 350, 270},
    {Engine::mma, 8, 16, 16, 16, 16, 32, 3, 8, 150, 310},
    {Engine::fed_fma, 4, 128, 256, 64, 64, 16, 5, 1, 2560, 2090},
    {Engine::fed_mma, 8, 128, 128, 64, 32, 16, 6, 1, 1120, 550},
    {Engine::fed_mma, 8, 64, 128, 32, 32, 16, 6, 1, 590, 240},
    {Engine::fed_mma, 8, 64, 64, 32, 32, 16, 5, 2, 320, 230},
};

/// One of those, which must be there.
constexpr TileShape tile_shape(Engine engine, int real_bytes, int rows, int columns) {
  const TileShape* shape = tile_shapes;
  while (shape->engine != engine || shape->real_bytes != real_bytes || shape->rows != rows ||
         shape->columns != columns) {
    ++shape;
  }
  return *shape;
}

}  // namespace ptxrt::gemm
