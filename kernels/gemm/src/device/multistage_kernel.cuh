// The multistage GEMM kernel. gridDim.x counts the tiles of all products, and gridDim.y the split-K
// slices.
//
// Parameters: KERNEL, REAL, and the tile's ROWS and COLUMNS. The manifest has the rest of the tile
// shape.
#pragma once

#include "common/compiler_hints.cuh"
#include "gemm/block_tile.cuh"
#include "gemm/tile_shapes.hpp"
#include "split_k_reduce.cuh"

using namespace ptxrt::ops;
using namespace ptxrt::ops::gemm;

constexpr TileShape shape = find_tile(manifest::KERNEL, data_type_of<REAL>, ROWS, COLUMNS);

extern "C" __global__ void __launch_bounds__(shape.threads(), shape.blocks_per_sm)
    matmul(const REAL* a, const REAL* b, REAL* c, REAL* partials,
           const __grid_constant__ GemmParams params) {
  extern __shared__ __align__(16) unsigned char stages[];
  using Tile = BlockTile<REAL, shape>;
  const unsigned product = blockIdx.x / Tile::count(params);
  const Tile tile(params.batch.a.of(a, product), params.batch.b.of(b, product), params,
                  Tile::coord_of(blockIdx.x % Tile::count(params), params),
                  KRange::split_k_slice(params.k, shape.tile_k), stages);
  const Tile::Warp sums = tile.multiply();
  tile.store(sums, Epilogue<REAL>::of_slice(c, partials, params,
                                            ptxrt::opaque(blockIdx.x) / Tile::count(params)));
}
