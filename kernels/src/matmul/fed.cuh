// The kernel of fed_fma.cu and fed_mma.cu, which works as fed_tiles.cuh says. The tiles of a last,
// short round are cut along K so that every SM has a share, and matmul_sum adds their parts.
//
// Parameters: KERNEL, REAL, and the tile's ROWS and COLUMNS; tile_shapes.hpp has the rest.
#pragma once

#include "../dependent_launch.cuh"
#include "fed_tiles.cuh"

using namespace ptxrt;
using namespace ptxrt::gemm;

constexpr TileShape shape = tile_shape(Engine::KERNEL, sizeof(REAL), ROWS, COLUMNS);
constexpr unsigned tile_values = ROWS * COLUMNS;
using Tile = BlockTile<REAL, shape>;

extern "C" __global__ void __launch_bounds__(shape.threads() + feeding_threads, shape.blocks_per_sm)
    matmul(const REAL* a, const REAL* b, REAL* c, REAL* parts,
           const __grid_constant__ Problem problem, const __grid_constant__ Tail tail) {
  extern __shared__ __align__(16) unsigned char slices[];
  const auto for_each_tile = [&](auto visit) {
    for (unsigned i = blockIdx.x; i < tail.first + tail.tiles * tail.parts; i += gridDim.x) {
      const bool cut = i >= tail.first;
      const unsigned part = cut ? (i - tail.first) / tail.tiles : 0;
      const auto range = DepthRange::part_of(problem.k, shape.depth, part, cut ? tail.parts : 1);
      visit(Tile(a, b, problem, Tile::corner(i - part * tail.tiles, problem), range, slices), i);
    }
  };
  multiply_fed_tiles<REAL, shape>(
      slices, for_each_tile, [&](const Tile& tile, const Tile::Warp& warp, unsigned i) {
        Output output(c, problem);
        if (i >= tail.first)
          output.divert(
              parts + Size{i - tail.first} * tile_values - tile.top() * COLUMNS - tile.left(),
              COLUMNS);
        tile.store(warp, output);
      });
}

/// A thread for each element of the tail's tiles.
extern "C" __global__ void matmul_sum(const REAL* parts, REAL* c, const Problem problem,
                                      const Tail tail) {
  const unsigned element = blockIdx.x * blockDim.x + threadIdx.x;
  const Corner corner = Tile::corner(tail.first + element / tile_values, problem);
  const Size row = Size{corner.row} * ROWS + element % tile_values / COLUMNS;
  const Size column = Size{corner.column} * COLUMNS + element % COLUMNS;
  wait_for_previous_kernel();
  if (row >= problem.m || column >= problem.n) return;
  REAL sum = 0;
#pragma unroll 8
  for (Size part = 0; part < tail.parts; ++part)
    sum += parts[part * tail.tiles * tile_values + element];
  Output(c, problem).store(row, column, sum);
}
