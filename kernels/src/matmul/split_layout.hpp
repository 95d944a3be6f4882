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

// A block of the two preparing passes takes one chunk of this many lines.
constexpr unsigned prepare_lines = 64;
constexpr unsigned prepare_threads = 256;

// The product kernel: two warpgroups multiply, and a third feeds them through a ring of panels,
// each with two 8-byte barriers.
constexpr unsigned product_threads = 3 * 128;
constexpr unsigned ring_slots = 7;
constexpr unsigned product_shared_bytes = ring_slots * (panel_bytes + 16);

// Each of its multiplying warps says in a byte whether its 16 rows of a 128 x 128 tile need repair.
constexpr unsigned flags_per_tile = 8;
constexpr gemm::TileShape repair_shape =
    tile_shape(gemm::Engine::fma, sizeof(float), panel_lines, panel_lines);

// The resident kernel: two warpgroups, and up to this many chunks of one panel's lines.
constexpr unsigned resident_threads = 2 * 128;
constexpr unsigned resident_chunks = 7;
constexpr unsigned resident_line_bytes = panel_lines * 12;  // What it keeps of its lines' ranges.
constexpr unsigned strip_lines = 64;

/// What the preparing passes learn about a line. Starts as zeros.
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
