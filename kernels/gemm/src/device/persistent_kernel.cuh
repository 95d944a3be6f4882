// The persistent, warp-specialised GEMM kernel. Its blocks take the jobs of a TileSchedule in turn.
//
// Parameters: KERNEL, REAL, and the tile's ROWS and COLUMNS. The manifest has the rest of the tile
// shape.
#pragma once

#include "gemm/tile_shapes.hpp"
#include "gemm/warp_specialized.cuh"
#include "last_wave_reduce.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::gemm;

constexpr TileShape shape = find_tile(manifest::KERNEL, data_type_of<REAL>, ROWS, COLUMNS);
using Tile = BlockTile<REAL, shape>;

extern "C" __global__ void __launch_bounds__(shape.threads() + producer_threads,
                                             shape.blocks_per_sm)
    matmul(const REAL* a, const REAL* b, REAL* c, REAL* partials,
           const __grid_constant__ GemmParams params,
           const __grid_constant__ TileSchedule schedule) {
  extern __shared__ __align__(16) unsigned char stages[];
  const auto for_each_tile = [&](auto visit) {
    for (unsigned i = blockIdx.x; i < schedule.jobs(); i += gridDim.x) {
      const TileJob job(schedule, i, params.k);
      visit(Tile(params.batch.a.of(a, job.product), params.batch.b.of(b, job.product), params,
                 job.coord, job.range, stages),
            job);
    }
  };
  run_warp_specialized<REAL, shape>(
      stages, for_each_tile, [&](const Tile& tile, const Tile::Warp& warp, const TileJob& job) {
        tile.store(warp, job.epilogue<ROWS, COLUMNS>(c, partials, params));
      });
}
