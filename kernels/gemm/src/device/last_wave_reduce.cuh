// The split-K reduction of a TileSchedule: adds the slices in a fixed order, and runs the epilogue.
//
// Parameters: REAL, and the tile's ROWS and COLUMNS.
#pragma once

#include "common/dependent_launch.cuh"
#include "gemm/tile_job.cuh"

/// A column of threads takes 16 bytes of a sliced tile, and its rows take the slices in turn.
extern "C" __global__ void __launch_bounds__(256)
    matmul_sum(const REAL* partials, REAL* c, const ptxrt::ops::gemm::GemmParams params,
               const ptxrt::ops::gemm::TileSchedule schedule) {
  using namespace ptxrt::ops;
  using Values = Vector<REAL, 16 / sizeof(REAL)>;
  constexpr unsigned count = 16 / sizeof(REAL);
  constexpr unsigned tile_vectors = ROWS * COLUMNS / count;
  __shared__ Values exchanged[256];
  const unsigned vector = blockIdx.x * blockDim.x + threadIdx.x;
  const gemm::TileJob job(schedule, schedule.whole_tiles + blockIdx.x * blockDim.x / tile_vectors,
                          0);
  const size_t row = size_t{job.coord.row} * ROWS + vector % tile_vectors * count / COLUMNS;
  const size_t column = size_t{job.coord.column} * COLUMNS + vector * count % COLUMNS;
  ptxrt::wait_for_previous_kernel();
  const bool is_inside = row < params.m && column < params.n;

  Values sums[1] = {};
  const auto add = [&](Values addends) {
#pragma unroll
    for (unsigned e = 0; e < count; ++e) sums[0].values[e] += addends.values[e];
  };
  const size_t slice_vectors = size_t{schedule.sliced_tiles.value()} * tile_vectors;
#pragma unroll 4
  for (unsigned i = threadIdx.y; i < schedule.slices && is_inside; i += blockDim.y)
    add(reinterpret_cast<const Values*>(partials)[i * slice_vectors + vector]);
  if (blockDim.y != 1) {
    exchanged[threadIdx.y * blockDim.x + threadIdx.x] = sums[0];
    __syncthreads();
    if (threadIdx.y != 0) return;
    for (unsigned i = 1; i < blockDim.y; ++i) add(exchanged[i * blockDim.x + threadIdx.x]);
  }
  gemm::Epilogue(params.batch.c.of(c, job.product), params, job.part)
      .store(row, column, sums, [](int) { return int2{}; });
}
