// The tilings of tile.cu, for the kernel and for the host. NVRTC reads this file too.
#pragma once

namespace ptxrt::gemm {

enum class Engine { fma, mma };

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
  int alt = 0;

  [[nodiscard]] constexpr int threads() const { return 32 * (rows / warp_rows) * (columns / warp_columns); }

  // With these pads, no two of the lanes that read together meet in a bank.
  [[nodiscard]] constexpr int a_pitch() const { return depth + 32 / real_bytes; }
  [[nodiscard]] constexpr int b_pitch() const { return columns + 4; }

  [[nodiscard]] constexpr int shared_bytes() const {
    return stages * (rows * a_pitch() + depth * b_pitch()) * real_bytes;
  }
};

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr TileShape tile_shapes[] = {
    {Engine::fma, 4, 128, 128, 64, 32, 16, 3, 2},
    {Engine::fma, 4, 128, 128, 64, 64, 16, 3, 2, 1},
    {Engine::fma, 4, 128, 256, 64, 64, 16, 3, 1},
    {Engine::fma, 4, 64, 64, 32, 32, 16, 3, 4},
    {Engine::fma, 4, 32, 32, 16, 16, 32, 3, 6},
    {Engine::fma, 8, 64, 64, 32, 32, 16, 2, 3},
    {Engine::mma, 4, 128, 128, 64, 32, 32, 3, 1},
    {Engine::mma, 4, 128, 64, 64, 32, 32, 3, 2},
    {Engine::mma, 4, 128, 64, 32, 32, 32, 3, 2, 1},
    {Engine::mma, 4, 64, 64, 32, 32, 32, 3, 3},
    {Engine::mma, 4, 32, 32, 16, 16, 64, 3, 4},
    {Engine::mma, 4, 32, 128, 32, 32, 32, 3, 3},
    {Engine::mma, 4, 128, 32, 32, 32, 32, 3, 3},
    {Engine::mma, 4, 16, 128, 16, 32, 32, 3, 3},
    {Engine::mma, 4, 64, 16, 16, 16, 64, 3, 3},
    {Engine::mma, 4, 16, 16, 16, 16, 64, 3, 8},
    {Engine::mma, 8, 128, 128, 64, 32, 32, 3, 1},
    {Engine::mma, 8, 128, 128, 64, 32, 16, 4, 1, 1},
    {Engine::mma, 8, 128, 128, 32, 32, 32, 3, 1, 2},
    {Engine::mma, 8, 64, 128, 32, 64, 16, 3, 2},
    {Engine::mma, 8, 64, 128, 32, 32, 32, 3, 1, 1},
    {Engine::mma, 8, 64, 64, 32, 32, 16, 3, 3},
    {Engine::mma, 8, 32, 32, 16, 16, 32, 3, 4},
    {Engine::mma, 8, 32, 64, 32, 16, 16, 4, 3},
    {Engine::mma, 8, 64, 32, 16, 32, 16, 4, 3},
    {Engine::mma, 8, 16, 64, 16, 16, 32, 3, 3},
    {Engine::mma, 8, 64, 16, 16, 16, 32, 3, 3},
    {Engine::mma, 8, 16, 16, 16, 16, 32, 3, 8},
};

/// One of those, which must be there.
constexpr TileShape tile_shape(Engine engine, int real_bytes, int rows, int columns, int alt = 0) {
  const TileShape* shape = tile_shapes;
  while (shape->engine != engine || shape->real_bytes != real_bytes || shape->rows != rows || shape->columns != columns || shape->alt != alt) {
    ++shape;
  }
  return *shape;
}

}  // namespace ptxrt::gemm
