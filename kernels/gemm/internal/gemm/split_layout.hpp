// How the FP16 split of an operand lies in memory. NVRTC reads this file too.
#pragma once

#include "gemm/params.hpp"
#include "gemm/tile_shapes.hpp"

namespace ptxrt::ops::split {

// A chunk is 64 values of K. A packed tile holds one chunk of 128 rows as FP16: a plane of high
// parts and then a plane of low parts, each in the layout that wgmma reads from shared memory.
constexpr unsigned chunk_k = 64;
constexpr unsigned packed_rows = 128;
constexpr unsigned row_bytes = chunk_k * 2;
constexpr unsigned plane_bytes = packed_rows * row_bytes;
constexpr unsigned packed_tile_bytes = 2 * plane_bytes;

constexpr Size chunks_of(Size k) { return (k + chunk_k - 1) / chunk_k; }

/// Where a byte of a row lies in its plane. The 128-byte swizzle permutes a row's 16-byte vectors.
constexpr unsigned swizzled(unsigned row, unsigned byte) {
  return row * row_bytes + (byte ^ row % 8 * 16);
}

}  // namespace ptxrt::ops::split
