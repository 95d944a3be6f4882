// What the FP16-split GEMM kernels and their plan functions agree on. NVRTC reads this file too.
#pragma once

#include "gemm/split_layout.hpp"
#include "gemm/tile_schedule.hpp"

namespace ptxrt::ops::split {

// NOLINTBEGIN(modernize-avoid-c-arrays)

/// What is special about a scaled tile; guard.cuh explains the words. Each of the four warps of a
/// TileConverter writes one byte of flags, so a flag has a bit in each byte.
enum TileFlag : unsigned {
  wide_tile = 0x01010101,
  faint_values = 0x02020202,
  all_zeros = 0x04040404,
  non_finite_values = 0x08080808,
  row_scales = 0x10101010,  ///< A wide tile has them too.
};

struct alignas(8) TileHeader {
  unsigned flags;
  float unscale;  ///< The factor that undoes a plain tile's scaling.
};

/// A packed tile, with what undoes its scaling. Position p of a row holds the chunk's value
/// p / 2 + 32 (p % 2), so that a pair of halves comes from two coalesced loads.
struct alignas(16) ScaledTile {
  unsigned char planes[packed_tile_bytes];

  /// Each row's factor. It is zero for a row of zeros, and negated for a row with faint values.
  float unscales[packed_rows];
  TileHeader header;
  unsigned long long padding;  ///< Zero. Tiles are copied 16 bytes at a time.
};

/// The distance between scaled tiles in the workspace, which keeps them on cache lines.
constexpr unsigned workspace_tile_bytes = (sizeof(ScaledTile) + 127) / 128 * 128;

/// The threads of a TileConverter, and those of a StripConverter.
constexpr unsigned converter_threads = 128;
constexpr unsigned strip_converter_threads = 256;

/// An operand's scaled tiles in the workspace. A panel is 128 rows, with a tile for each chunk, and
/// the panels lie product by product.
struct PackedOperand {
  unsigned char* tiles;
  unsigned row_tiles;
  unsigned products;  ///< 1 if the whole batch shares the operand.

  [[nodiscard]] constexpr unsigned panels() const { return products * row_tiles; }

  [[nodiscard]] constexpr unsigned panel(unsigned product, unsigned row_tile) const {
    return (products == 1 ? 0 : product) * row_tiles + row_tile;
  }

  /// The first tile of a panel.
  [[nodiscard]] constexpr unsigned char* first_tile(unsigned product, unsigned row_tile,
                                                    Size k) const {
    return tiles + panel(product, row_tile) * chunks_of(k) * workspace_tile_bytes;
  }
};

/// The threads that multiply: eight warps of 16 rows each.
constexpr unsigned consumer_threads = 256;

/// Where one warp transposes 8 x 64 sums on their way to C. The padding avoids bank conflicts.
using StoreBuffer = float[8][64 + 8];

/// The tile that fused multiply-adds recompute where the guard fails.
constexpr gemm::TileShape fallback_shape =
    find_tile(gemm::manifest::fma, DataType::f32, packed_rows, packed_rows);
static_assert(fallback_shape.threads() == consumer_threads);

/// The portable kernel's shared memory is a ring of three tiles.
constexpr unsigned portable_shared_bytes = 3 * workspace_tile_bytes;

// Hopper's kernels pass scaled tiles through a pipeline. A stage starts at a multiple of the
// swizzle's period, and there are two 8-byte barriers for each.
constexpr unsigned stages = 6;
constexpr unsigned stage_bytes = (sizeof(ScaledTile) + 1023) / 1024 * 1024;

// `resident` keeps an operand's tiles in the first four stages. Each of the other two holds one
// consumer warpgroup's pipeline of strips, which are 64 rows of a chunk of the streamed operand.
// A strip is two of TMA's boxes side by side, each 64 lines of 32 floats.
constexpr unsigned resident_chunks = stages - 2;
constexpr unsigned strip_rows = 64;
constexpr unsigned box_columns = 32;
constexpr unsigned strip_bytes = strip_rows * chunk_k * 4;
constexpr unsigned strip_stages = 2;

/// The scales of a strip's rows. These follow the strips, in a pipeline of their own.
struct alignas(16) StripScales {
  float unscales[strip_rows];         ///< As in a ScaledTile.
  unsigned is_wide[strip_rows / 32];  ///< A word from each warp.
};
static_assert(strip_stages * (strip_bytes + sizeof(StripScales) + 32) <= stage_bytes);

// `streamed` and `fused` bring tiles of floats to shared memory as they are, with 16 spare bytes
// for each 64 floats. `fused` needs the most room: two scaled tiles, and two float tiles of each
// operand.
constexpr unsigned float_tile_bytes = packed_rows * (chunk_k * 4 + 16);
constexpr unsigned pipeline_bytes = 2 * (stage_bytes + 2 * float_tile_bytes) + 2 * 128;
static_assert(pipeline_bytes >= stages * (stage_bytes + 16));

/// The most jobs for one block. It remembers the outcome of each.
constexpr unsigned max_block_jobs = 128;

/// What a consumer warpgroup has left of a job for fused multiply-adds.
struct Unfinished {
  unsigned subtiles;  ///< A bit for each 128 columns.

  /// Every product outside these chunks of the job is zero.
  unsigned first_chunk;
  unsigned end_chunk;
};

/// The largest and the smallest magnitude that each warp of a converter has seen.
struct alignas(16) WarpRanges {
  unsigned largest[4];
  unsigned smallest[4];
};

struct HopperSharedStorage {
  unsigned char pipeline[pipeline_bytes];
  WarpRanges ranges[stages];
  alignas(16) StoreBuffer store_buffers[consumer_threads / 32];
  Unfinished unfinished[max_block_jobs][2];
  unsigned long long handoff;  ///< An mbarrier, at which the consumers arrive after their last job.
  unsigned needs_fallback;
  unsigned failed_jobs[2];
  unsigned quitters;  ///< A bit for each consumer warpgroup that has given up on the tensor cores.
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace ptxrt::ops::split
