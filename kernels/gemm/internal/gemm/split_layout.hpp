// What the FP16-split kernels and their plan functions agree on. NVRTC reads this file too.
#pragma once

#include "gemm/params.hpp"
#include "gemm/tile_shapes.hpp"

namespace ptxrt::ops::split {

// A chunk is 64 values of K. A packed tile holds one chunk of 128 rows as FP16: a plane of high
// parts and then a plane of low parts, each in the layout that wgmma reads from shared memory. The
// packed tiles of the same rows are consecutive.
constexpr unsigned chunk_k = 64;
constexpr unsigned packed_rows = 128;
constexpr unsigned plane_bytes = packed_rows * chunk_k * 2;
constexpr unsigned packed_tile_bytes = 2 * plane_bytes;

/// An empty K is one chunk of zeros.
constexpr Size chunks_of(Size k) { return k == 0 ? 1 : (k + chunk_k - 1) / chunk_k; }

// A thread packs one vector at a time, which is 16 bytes of each plane.
constexpr unsigned vector_values = 8;
constexpr unsigned vectors_per_chunk = chunk_k / vector_values;

// One-pass packing, for a short K: a block holds a few whole rows in its registers.
constexpr unsigned one_pass_rows = 8;
constexpr unsigned one_pass_vectors_per_thread = 4;
constexpr unsigned one_pass_threads_per_chunk =
    one_pass_rows * vectors_per_chunk / one_pass_vectors_per_thread;
constexpr unsigned one_pass_max_threads = 1024;

// Two-pass packing, for any K: in each pass a block takes one chunk of some rows.
constexpr unsigned two_pass_rows = 64;
constexpr unsigned two_pass_threads = 256;

// The mainloop has two consumer warpgroups and a producer warpgroup. Each stage of its pipeline is
// a packed tile with two 8-byte barriers.
constexpr unsigned mainloop_threads = 3 * 128;
constexpr unsigned mainloop_stages = 7;
constexpr unsigned mainloop_shared_bytes = mainloop_stages * (packed_tile_bytes + 16);

// A subtile is 128 x 128 elements of C. Each consumer warp writes a one-byte flag that says whether
// its 16 rows of the subtile must be recomputed.
constexpr unsigned flags_per_subtile = 8;
constexpr gemm::TileShape recompute_shape =
    find_tile(gemm::manifest::fma, DataType::f32, packed_rows, packed_rows);
static_assert(recompute_shape.threads() == mainloop_threads - 128);

// The resident kernel has two warpgroups, and keeps up to `resident_chunks` packed tiles and their
// rows' statistics in shared memory.
constexpr unsigned resident_threads = 2 * 128;
constexpr unsigned resident_chunks = 7;
constexpr unsigned resident_stats_bytes = packed_rows * 12;
constexpr unsigned strip_rows = 64;

// The resident kernel's TMA form gives up two packed tiles to make room for a pipeline per consumer
// warpgroup. A stage is one chunk of a strip, loaded in boxes of `box_columns` floats. Each
// pipeline starts at a multiple of the swizzle's period.
constexpr unsigned resident_tma_threads = 3 * 128;
constexpr unsigned resident_tma_chunks = 5;
constexpr unsigned box_columns = 32;
constexpr unsigned strip_stages = 2;
constexpr unsigned strip_stage_bytes = strip_rows * chunk_k * 4;
constexpr unsigned strip_pipeline_pitch = strip_stages * strip_stage_bytes + 1024;
constexpr unsigned strip_pipelines_bytes =
    strip_pipeline_pitch + strip_stages * (strip_stage_bytes + 16);

/// What packing finds out about a row. Two-pass packing needs it zeroed first.
struct alignas(8) RowStats {
  unsigned amax_bits;   ///< The largest magnitude. Floats sort as their bits do, with NaN last.
  unsigned underflows;  ///< How many non-zero values are too small beside amax to keep all bits.
};

/// A or B, and its packed form.
struct Operand {
  const float* values;
  Size rows;
  gemm::Strides strides;
  Size padded_rows;  ///< Rounded up to whole tiles. `stats` and `packed` have this many rows.
  RowStats* stats;
  unsigned char* packed;
};

}  // namespace ptxrt::ops::split
