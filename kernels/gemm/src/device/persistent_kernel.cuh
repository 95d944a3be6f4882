// The persistent, warp-specialised GEMM kernel. If the last wave of tiles would leave SMs idle,
// those tiles are split along K, and matmul_sum adds their partials.
//
// Parameters: KERNEL, REAL, and the tile's ROWS and COLUMNS. The manifest has the rest of the tile
// shape.
#pragma once

#include "common/dependent_launch.cuh"
#include "gemm/tile_shapes.hpp"
#include "gemm/warp_specialized.cuh"
#include "last_wave.hpp"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::gemm;

constexpr TileShape shape = find_tile(manifest::KERNEL, data_type_of<REAL>, ROWS, COLUMNS);
constexpr unsigned tile_values = ROWS * COLUMNS;
using Tile = BlockTile<REAL, shape>;

extern "C" __global__ void __launch_bounds__(shape.threads() + producer_threads,
                                             shape.blocks_per_sm)
    matmul(const REAL* a, const REAL* b, REAL* c, REAL* partials,
           const __grid_constant__ GemmParams params, const __grid_constant__ LastWave last_wave) {
  extern __shared__ __align__(16) unsigned char stages[];
  const auto for_each_tile = [&](auto visit) {
    for (unsigned i = blockIdx.x; i < last_wave.first_tile + last_wave.tiles * last_wave.slices;
         i += gridDim.x) {
      const bool is_split_k = i >= last_wave.first_tile;
      const unsigned slice = is_split_k ? (i - last_wave.first_tile) / last_wave.tiles : 0;
      const auto range =
          KRange::split_k_slice(params.k, shape.tile_k, slice, is_split_k ? last_wave.slices : 1);
      visit(Tile(a, b, params, Tile::coord_of(i - slice * last_wave.tiles, params), range, stages),
            i);
    }
  };
  run_warp_specialized<REAL, shape>(
      stages, for_each_tile, [&](const Tile& tile, const Tile::Warp& warp, unsigned i) {
        Epilogue epilogue(c, params);
        if (i >= last_wave.first_tile)
          epilogue.redirect_to(partials + Size{i - last_wave.first_tile} * tile_values -
                                   tile.top() * COLUMNS - tile.left(),
                               COLUMNS);
        tile.store(warp, epilogue);
      });
}

/// The split-K reduction, with a thread for each element of the last wave's tiles.
extern "C" __global__ void matmul_sum(const REAL* partials, REAL* c, const GemmParams params,
                                      const LastWave last_wave) {
  const unsigned element = blockIdx.x * blockDim.x + threadIdx.x;
  const TileCoord coord = Tile::coord_of(last_wave.first_tile + element / tile_values, params);
  const Size row = Size{coord.row} * ROWS + element % tile_values / COLUMNS;
  const Size column = Size{coord.column} * COLUMNS + element % COLUMNS;
  wait_for_previous_kernel();
  if (row >= params.m || column >= params.n) return;
  REAL sum = 0;
#pragma unroll 8
  for (Size slice = 0; slice < last_wave.slices; ++slice)
    sum += partials[slice * last_wave.tiles * tile_values + element];
  Epilogue(c, params).store(row, column, sum);
}
