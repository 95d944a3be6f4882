// Large FP64 products on Hopper, with the arithmetic of mma.cu in the mainloop of tma_tiles.cuh.
// The persistent blocks take the jobs of a TileSchedule in turn.
//
// Parameters: KERNEL, and the tile's ROWS and COLUMNS. The manifest has the rest of the tile shape.

#include "gemm/tile_shapes.hpp"
#include "last_wave_reduce.cuh"
#include "tma_tiles.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::gemm;

constexpr TileShape shape = find_tile(manifest::KERNEL, DataType::f64, ROWS, COLUMNS);

extern "C" __global__ void __launch_bounds__(shape.threads() + producer_threads,
                                             shape.blocks_per_sm)
    matmul(const double* a, const double* b, double* c, double* partials,
           const __grid_constant__ GemmParams params, const __grid_constant__ TileSchedule schedule,
           const __grid_constant__ hopper::TensorMap a_map,
           const __grid_constant__ hopper::TensorMap b_map, MappedOperands mapped) {
  extern __shared__ __align__(1024) unsigned char stages[];
  TmaTiles<shape>{a, b, c, params, a_map, b_map, mapped, stages}.run(
      [&](auto visit) {
        for (unsigned i = blockIdx.x; i < schedule.jobs(); i += gridDim.x)
          visit(TileJob(schedule, i, params.k));
      },
      [&](const TileJob& job, MmaSums<shape>& sums) {
        sums.store(job.coord, job.epilogue<ROWS, COLUMNS>(c, partials, params),
                   [](int, int) { return true; });
      });
}
