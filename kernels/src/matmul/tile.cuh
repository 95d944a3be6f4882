// The kernel of fma.cu and mma.cu: a block for each tile of C and part of K, straight from A and B.
//
// Parameters: KERNEL, REAL, and the tile's ROWS and COLUMNS; tile_shapes.hpp has the rest.
#pragma once

#include "block_tile.cuh"
#include "sum_parts.cuh"

using namespace ptxrt::gemm;

#ifndef ALT
#define ALT 0
#endif
constexpr TileShape shape = tile_shape(Engine::KERNEL, sizeof(REAL), ROWS, COLUMNS, ALT);

extern "C" __global__ void __launch_bounds__(shape.threads(), shape.blocks_per_sm)
    matmul(const REAL* a, const REAL* b, REAL* c, REAL* parts, const __grid_constant__ Problem problem) {
  extern __shared__ __align__(16) unsigned char ring[];
  const Corner corner = Corner::of(blockIdx.x, (problem.m + ROWS - 1) / ROWS, (problem.n + COLUMNS - 1) / COLUMNS, 1536 / ROWS);
  const BlockTile<REAL, shape> tile(a, b, problem, corner, ring);
  tile.store(tile.multiply(), Output(c, problem).or_part_of(parts), [](int) { return true; });
}
