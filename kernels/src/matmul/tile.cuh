// The kernel of fma.cu and mma.cu: a block for each tile of C and part of K, straight from A and B.
//
// Parameters: KERNEL, REAL, and the tile's ROWS and COLUMNS; tile_shapes.hpp has the rest.
#pragma once

#include "block_tile.cuh"
#include "sum_parts.cuh"

using namespace ptxrt::gemm;

constexpr TileShape shape = tile_shape(Engine::KERNEL, sizeof(REAL), ROWS, COLUMNS);

extern "C" __global__ void __launch_bounds__(shape.threads(), shape.blocks_per_sm)
    matmul(const REAL* a, const REAL* b, REAL* c, REAL* parts,
           const __grid_constant__ Problem problem) {
  extern __shared__ __align__(16) unsigned char ring[];
  using Tile = BlockTile<REAL, shape>;
  const Tile tile(a, b, problem, Tile::corner(blockIdx.x, problem),
                  DepthRange::part_of(problem.k, shape.depth), ring);
  tile.store(tile.multiply(), Output(c, problem).or_part_of(parts));
}
