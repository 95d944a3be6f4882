// The tiles that matmul_fallback computes in FP64: all of C if no level served, and otherwise the
// listed ones, where it stores only the elements that failed.
#pragma once

#include "gemm/tile_job.cuh"
#include "reconstruct.cuh"

namespace ptxrt::ops::int8 {

struct FallbackJob : gemm::TileJob {
  const FailedTile* failed;  ///< Null for a whole tile.

  __device__ bool wants(unsigned row, unsigned column) const {
    return failed == nullptr || has_failed(*failed, row, column);
  }
};

/// Calls `visit(job)` for every gridDim.x-th tile. With K = 0 no other kernel has run.
template <class Visit>
__device__ inline void for_each_fallback_job(const gemm::GemmParams& params,
                                             const gemm::TileSchedule& schedule,
                                             const PanelProduct& product, Visit visit) {
  const bool is_whole = params.k == 0 || product.level() == levels;
  const unsigned count = is_whole ? schedule.jobs() : product.control->failed_tiles;
  for (unsigned i = blockIdx.x; i < count; i += gridDim.x) {
    FallbackJob job{{schedule, is_whole ? i : 0, params.k},
                    is_whole ? nullptr : product.failed_tiles + i};
    if (!is_whole) job.coord = {job.failed->row, job.failed->column};
    visit(job);
  }
}

}  // namespace ptxrt::ops::int8
