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

/// As a template, this compiles store_by_rows() only for the tiles that have room for it.
template <TileShape Shape>
__device__ inline void store(const BlockTile<REAL, Shape>& tile, const WarpTile<REAL, Shape>& sums,
                             const Epilogue<REAL>& epilogue) {
  if constexpr (Shape.is_small()) {
    if (!is_vector_aligned<WarpTile<REAL, Shape>::vector>(epilogue.c, epilogue.pitch))
      return tile.store_by_rows(sums, epilogue);
  }
  tile.store(sums, epilogue);
}

extern "C" __global__ void __launch_bounds__(shape.threads(), shape.blocks_per_sm)
    matmul(const REAL* a, const REAL* b, REAL* c, REAL* partials,
           const __grid_constant__ GemmParams params) {
  extern __shared__ __align__(16) unsigned char stages[];
  using Tile = BlockTile<REAL, shape>;
  // A block with a short K has little else to do than these divisions, so it skips those it can.
  const auto is_one_tile = [&] {
    return shape.is_small() && params.m <= shape.rows && params.n <= shape.columns;
  };
  const auto product_of = [&](unsigned block) {
    if (shape.is_small() && params.batch.count == 1) return 0U;
    return is_one_tile() ? block : block / Tile::count(params);
  };
  const unsigned product = product_of(blockIdx.x);
  const Tile tile(params.batch.a.of(a, product), params.batch.b.of(b, product), params,
                  is_one_tile()
                      ? TileCoord{0, 0}
                      : Tile::coord_of(blockIdx.x - product * Tile::count(params), params),
                  KRange::split_k_slice(params.k, shape.tile_k), stages);
  const Tile::Warp sums = tile.multiply();
  store(tile, sums,
        Epilogue<REAL>::of_slice(c, partials, params, product_of(ptxrt::opaque(blockIdx.x))));
}
