// What tma_tiles.cuh and its plan functions agree on. NVRTC reads this file too.
#pragma once

#include "gemm/tile_shape.hpp"

namespace ptxrt::ops::gemm {

/// A stage holds each operand in squares of 16 rows by 16 values of K. A square has 16 lines of 128
/// bytes with TMA's swizzle, and a line runs the way that global memory does.
constexpr int square_side = 16;
constexpr int square_bytes = square_side * square_side * 8;

constexpr int tma_stage_bytes(const TileShape& shape) {
  return (shape.rows + shape.columns) / square_side * square_bytes;
}
constexpr int tma_shared_bytes(const TileShape& shape) {
  return shape.stages * (tma_stage_bytes(shape) + 16);
}

/// Which operands have a tensor map. The others are copied with cp.async.
struct MappedOperands {
  bool a;
  bool b;
};

}  // namespace ptxrt::ops::gemm
