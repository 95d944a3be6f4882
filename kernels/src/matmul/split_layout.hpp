// What the split kernels and the host code that launches them agree on. NVRTC reads this file too.
#pragma once

#include "problem.hpp"
#include "tile_shapes.hpp"

namespace ptxrt::split {

using gemm::Size;

// A *chunk* is 64 values of K. A *panel* holds one chunk of 128 lines as FP16: first the high
// parts, then the low parts, each plane laid out as the tensor cores read it from shared memory.
// The panels of the same lines follow each other.
constexpr unsigned chunk_depth = 64;
constexpr unsigned panel_lines = 128;
constexpr unsigned plane_bytes = panel_lines * chunk_depth * 2;
constexpr unsigned panel_bytes = 2 * plane_bytes;

/// An empty K is one chunk of zeros.
constexpr Size chunks_of(Size k) { return k == 0 ? 1 : (k + chunk_depth - 1) / chunk_depth; }

// A *run* is what a thread packs at a time: 16 bytes of each plane.
constexpr unsigned run_values = 8;
constexpr unsigned runs_per_chunk = chunk_depth / run_values;

// Where K allows, a block prepares a *sheaf* of whole lines, which it holds in its registers.
constexpr unsigned sheaf_lines = 8;
constexpr unsigned sheaf_runs_per_thread = 4;
constexpr unsigned sheaf_threads_per_chunk = sheaf_lines * runs_per_chunk / sheaf_runs_per_thread;
constexpr unsigned sheaf_most_threads = 1024;

// Otherwise it takes a *patch*, one chunk of some lines, in each of two passes.
constexpr unsigned patch_lines = 64;
constexpr unsigned patch_threads = 256;

// The product kernel: two warpgroups multiply, and a third feeds them through a ring of panels,
// each with two 8-byte barriers.
constexpr unsigned product_threads = 3 * 128;
constexpr unsigned ring_slots = 7;
constexpr unsigned product_shared_bytes = ring_slots * (panel_bytes + 16);

// Each of its multiplying warps says in a byte whether its 16 rows of a 128 x 128 square need
// repair.
constexpr unsigned flags_per_square = 8;
constexpr gemm::TileShape repair_shape =
    tile_shape(gemm::Engine::fma, sizeof(float), panel_lines, panel_lines);
static_assert(repair_shape.threads() == product_threads - 128);

// The resident kernel: two warpgroups, and up to this many chunks of one panel's lines.
constexpr unsigned resident_threads = 2 * 128;
constexpr unsigned resident_chunks = 7;
constexpr unsigned resident_line_bytes = panel_lines * 12;  // What it keeps of its lines' ranges.
constexpr unsigned strip_lines = 64;

// Its fed form gives two chunks' room to a ring for each warpgroup. A slot is one chunk of a strip,
// in boxes of `box_columns` floats, and rings start on the period of the swizzle.
constexpr unsigned fed_resident_threads = 3 * 128;
constexpr unsigned fed_resident_chunks = 5;
constexpr unsigned box_columns = 32;
constexpr unsigned strip_slots = 2;
constexpr unsigned strip_slot_bytes = strip_lines * chunk_depth * 4;
constexpr unsigned strip_ring_pitch = strip_slots * strip_slot_bytes + 1024;
constexpr unsigned strip_rings_bytes = strip_ring_pitch + strip_slots * (strip_slot_bytes + 16);

/// What preparing a line learns about it. For patches, it starts as zeros.
struct alignas(8) LineRange {
  unsigned peak_bits;  ///< The largest magnitude. Floats sort as their bits do, with NaN on top.
  unsigned faint;      ///< How many non-zero values lie too far below the peak to keep all bits.
};

/// A or B, and its packed form.
struct Operand {
  const float* values;
  Size lines;
  gemm::Strides strides;
  Size padded_lines;  ///< A whole number of tiles; `ranges` and `panels` cover these.
  LineRange* ranges;
  unsigned char* panels;
};

}  // namespace ptxrt::split
