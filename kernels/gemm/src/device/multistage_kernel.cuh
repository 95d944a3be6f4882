// The multistage GEMM kernel. gridDim.x counts the tiles of all products, and gridDim.y the split-K
// slices.
//
// Parameters: KERNEL, REAL, and the tile's ROWS and COLUMNS. The manifest has the rest of the tile
// shape.
#pragma once

#include "common/compiler_hints.cuh"
#include "gemm/block_tile.cuh"
#include "gemm/tile_order.hpp"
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
           const __grid_constant__ GemmParams params, const TileOrder order, Size slice_k) {
  extern __shared__ __align__(16) unsigned char stages[];
  const unsigned product = order.product_of(blockIdx.x);
  const BlockTile<REAL, shape> tile(params.batch.a.of(a, product), params.batch.b.of(b, product),
                                    params, order.coord_of(blockIdx.x),
                                    KRange::slice(params.k, slice_k, blockIdx.y), stages);
  const auto sums = tile.multiply();
  // Finding the product again frees a register for the mainloop.
  store(tile, sums,
        Epilogue<REAL>::of_slice(c, partials, params, order.product_of(ptxrt::opaque(blockIdx.x))));
}
