// The last phase of Hopper's FP16-split kernels. The subtiles that the consumers left unfinished
// are computed with fused multiply-adds, by the warp-specialised mainloop.
#pragma once

#include "common/named_barrier.cuh"
#include "finish.cuh"
#include "gemm/warp_specialized.cuh"

namespace ptxrt::ops::split {

__device__ inline NamedBarrier<consumer_threads> consumers_barrier() { return {9}; }

/// These kernels have room for longer K-tiles, so the consumers wait at fewer barriers.
constexpr gemm::TileShape deep_fallback_shape = [] {
  gemm::TileShape shape = fallback_shape;
  shape.tile_k = 32;
  shape.stages = 4;
  return shape;
}();
static_assert(deep_fallback_shape.shared_bytes() <= stages * stage_bytes);

template <class Subtile>
class Fallback {
 public:
  __device__ Fallback(const Problem& problem, HopperSharedStorage& shared)
      : problem_(problem), shared_(shared), pipeline_(shared.pipeline) {}

  /// Prepares all that the consumers tell the producers. One thread calls this, before the block's
  /// first barrier.
  __device__ void init() const {
    shared_.quitters = 0;
    hopper::mbarrier_init(handoff(), consumer_threads);
  }

  /// The consumers call this after their last job. It returns whether any of them has left work,
  /// and then they must call consume().
  __device__ bool end_consuming(bool has_left_work) const {
    const bool is_needed = consumers_barrier().any(has_left_work);
    if (threadIdx.x == 0) {
      shared_.needs_fallback = is_needed;
      if (is_needed) pipeline_.init_barriers_alone(gemm::producer_threads, consumer_threads);
    }
    hopper::mbarrier_arrive(handoff());
    if (is_needed) hopper::mbarrier_wait(handoff(), 0);
    return is_needed;
  }

  /// One producer warpgroup calls this after its last tile, and then produce() if it returns true.
  __device__ bool end_producing() const {
    warpgroup_barrier().sync();  // Idle warps sleep here, and do not spin on the mbarrier.
    hopper::mbarrier_wait(handoff(), 0);
    return uniform(shared_.needs_fallback) != 0;
  }

  __device__ void produce() {
    gemm::produce_tiles<float, deep_fallback_shape>(pipeline_,
                                                    [&](auto visit) { for_each_subtile(visit); });
  }

  __device__ void consume() {
    gemm::consume_tiles<float, deep_fallback_shape>(
        pipeline_, [&](auto visit) { for_each_subtile(visit); },
        [&](const auto& tile, const auto& sums, Place place) {
          const gemm::TileJob job = problem_.job(place.job);
          tile.store(sums, Subtile(problem_, job, 0).epilogue(), [&](int row) {
            return (place.halves >> Subtile::warpgroup_of(row, sums.column(0)) & 1) != 0;
          });
        });
  }

 private:
  __device__ unsigned handoff() const { return hopper::shared_address(&shared_.handoff); }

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
      visit(subtile.template fallback<deep_fallback_shape>({job.range.first + first, end - first},
                                                           shared_.pipeline),
            Place{index, halves});
    }
  }

  const Problem& problem_;
  HopperSharedStorage& shared_;
  gemm::TilePipeline<deep_fallback_shape> pipeline_;
};

}  // namespace ptxrt::ops::split
