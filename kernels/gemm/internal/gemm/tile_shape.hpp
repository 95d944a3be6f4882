// The tiling of block_tile.cuh's mainloop, for kernels and plan functions. NVRTC reads this file
// too.
#pragma once

#include "common/data_type.hpp"

namespace ptxrt::ops::gemm {

/// How products are computed: by fused multiply-adds, by mma.sync, or by wgmma on the FP16 split.
enum class Math { fma, mma, split };

/// The threads that warp_specialized.cuh adds to TileShape::threads().
constexpr int producer_threads = 128;

struct TileShape {
  Math math;
  DataType type;
  int rows;  ///< The size of a block's tile of C.
  int columns;
  int warp_rows;  ///< The size of a warp's share of that tile.
  int warp_columns;
  int tile_k;  ///< The values of K in one stage of the pipeline.
  int stages;
  int blocks_per_sm;

  bool expects_transposed_a = false;  ///< Puts the loader's fast path where A is transposed.
  bool expects_any_strides =
      false;  ///< Gives FP32 the loader's paths for whole tiles, as FP64 has.

  [[nodiscard]] constexpr bool uses_fma() const { return math == Math::fma; }

  /// A larger tile cannot pass through the multistage kernel's stages on its way to C.
  [[nodiscard]] constexpr bool is_small() const { return rows * columns < 128 * 128; }

  /// A large tile needs its registers for accumulators. The tiles that expect any strides are
  /// Cholesky's, whose kernels need them for the factorisation.
  [[nodiscard]] constexpr bool has_spare_registers() const {
    return is_small() && !expects_any_strides;
  }

  /// The threads that multiply.
  [[nodiscard]] constexpr int threads() const {
    return 32 * (rows / warp_rows) * (columns / warp_columns);
  }

  /// The rows of tiles in one of TileOrder's groups.
  [[nodiscard]] constexpr int group_rows() const { return 1536 / rows; }

  /// Whether a stage holds A as K x M, as it always holds B as K x N. An FMA kernel then loads four
  /// rows at once into different register banks; otherwise two FMAs in three take an extra cycle.
  [[nodiscard]] constexpr bool transposes_a() const { return uses_fma() || expects_transposed_a; }

  // The pitches in shared memory, in elements. They are padded against bank conflicts.
  [[nodiscard]] constexpr int a_pitch() const {
    return transposes_a() ? rows + 4 : tile_k + 32 / size_of(type);
  }
  [[nodiscard]] constexpr int b_pitch() const { return columns + 4; }

  /// The elements that A takes in a stage. B follows them.
  [[nodiscard]] constexpr int a_values() const {
    return (transposes_a() ? tile_k : rows) * a_pitch();
  }
  [[nodiscard]] constexpr int stage_bytes() const {
    return (a_values() + tile_k * b_pitch()) * size_of(type);
  }

  /// The size of all stages, with two mbarriers for each.
  [[nodiscard]] constexpr int shared_bytes() const { return stages * (stage_bytes() + 16); }
};

/// Looks up one of a kernel's shapes in the manifest. The shape must be there.
constexpr TileShape find_tile(const TileShape* shapes, DataType type, int rows, int columns) {
  while (shapes->type != type || shapes->rows != rows || shapes->columns != columns) ++shapes;
  return *shapes;
}

}  // namespace ptxrt::ops::gemm
