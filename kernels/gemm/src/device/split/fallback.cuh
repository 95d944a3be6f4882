// The last phase of Hopper's FP16-split kernels. The subtiles that the consumers left unfinished
// are computed with fused multiply-adds, by the warp-specialised mainloop.
#pragma once

#include "common/named_barrier.cuh"
#include "finish.cuh"
#include "gemm/warp_specialized.cuh"

namespace ptxrt::ops::split {

template <class Subtile>
class Fallback {
 public:
  __device__ Fallback(const Problem& problem, HopperSharedStorage& shared)
      : problem_(problem), shared_(shared), pipeline_(shared.pipeline) {}

  /// Waits for the whole block, and returns whether any thread says that it has left work. If so,
  /// the consumers must call consume(), and one other warpgroup produce().
  __device__ bool start(bool has_left_work) const {
    if (!any_in_block(has_left_work)) return false;
    if (threadIdx.x == 0) pipeline_.init_barriers_alone(gemm::producer_threads, consumer_threads);
    any_in_block(true);
    return true;
  }

  __device__ void produce() {
    gemm::produce_tiles<float, fallback_shape>(pipeline_,
                                               [&](auto visit) { for_each_subtile(visit); });
  }

  __device__ void consume() {
    gemm::consume_tiles<float, fallback_shape>(
        pipeline_, [&](auto visit) { for_each_subtile(visit); },
        [&](const auto& tile, const auto& sums, Place place) {
          const gemm::TileJob job = problem_.job(place.job);
          tile.store(sums, Subtile(problem_, job, 0).epilogue(), [&](int row) {
            return (place.halves >> Subtile::warpgroup_of(row, sums.column(0)) & 1) != 0;
          });
        });
  }

 private:
  struct Place {
    unsigned job;
    unsigned halves;  ///< A bit for each consumer warpgroup that has left its half.
  };

  template <class Visit>
  __device__ void for_each_subtile(Visit visit) const {
    for (unsigned done = 0;; ++done) {
      const unsigned index = blockIdx.x + done / Subtile::per_tile * gridDim.x;
      if (index >= problem_.schedule.jobs()) return;
      const auto [upper, lower] = shared_.unfinished[done / Subtile::per_tile];
      const unsigned s = done % Subtile::per_tile;
      const unsigned halves = (upper.subtiles >> s & 1) | (lower.subtiles >> s & 1) << 1;
      if (halves == 0) continue;

      const gemm::TileJob job = problem_.job(index);
      const Subtile subtile(problem_, job, s);
      if (!subtile.is_inside()) continue;
      const Size end = min(Size{max(upper.end_chunk, lower.end_chunk)} * chunk_k, job.range.count);
      const Size first = min(Size{min(upper.first_chunk, lower.first_chunk)} * chunk_k, end);
      visit(subtile.fallback({job.range.first + first, end - first}, shared_.pipeline),
            Place{index, halves});
    }
  }

  const Problem& problem_;
  HopperSharedStorage& shared_;
  gemm::TilePipeline<fallback_shape> pipeline_;
};

}  // namespace ptxrt::ops::split
