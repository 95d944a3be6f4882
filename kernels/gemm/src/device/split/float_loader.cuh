// How a warpgroup brings the tiles of A or B to shared memory as floats, in the order in which the
// block's jobs need them.
#pragma once

#include "common/pipeline.cuh"
#include "finish.cuh"
#include "float_tile.cuh"

namespace ptxrt::ops::split {

template <unsigned Stages>
struct FloatPipeline : hopper::Pipeline<Stages, float_tile_bytes> {
  using hopper::Pipeline<Stages, float_tile_bytes>::Pipeline;

  __device__ unsigned char* tile(unsigned stage) const {
    return static_cast<unsigned char*>(__cvta_shared_to_generic(this->address(stage)));
  }
};

/// Fills a FloatPipeline. Each of the warpgroup's threads arrives at a stage's full barrier.
template <unsigned Stages>
class FloatLoader {
 public:
  __device__ FloatLoader(const Problem& problem, bool of_a, FloatPipeline<Stages> pipeline)
      : problem_(problem), of_a_(of_a), pipeline_(pipeline), next_(first_tile()) {
    skip_finished_jobs();
  }

  __device__ bool is_done() const { return next_.k_left <= 0; }

  /// Starts to copy the next tile, if there is one, once its stage is empty. If the tile is not
  /// wanted, the stage is passed on as it is.
  __device__ void load_next(bool is_wanted) {
    if (is_done()) return;
    const unsigned stage = pipeline_.producer_acquire();
    if (is_wanted) copy_float_tile(pipeline_.address(stage), next_, opaque(threadIdx.x) % 128);
    hopper::mbarrier_arrive_after_cp_async(pipeline_.full_barrier(stage));
    next_.advance(1);
    skip_finished_jobs();
  }

  /// Waits for the thread's copies, which must land before it exits or the memory is reused.
  static __device__ void drain() {
    ampere::cp_async_commit();
    ampere::cp_async_wait<0>();
  }

 private:
  __device__ TileSource first_tile() const {
    const gemm::GemmParams& params = problem_.params;
    const gemm::TileJob job = problem_.job(job_);
    return {of_a_ ? problem_.a_of(job) : problem_.b_of(job), of_a_ ? params.a : params.b,
            of_a_ ? params.m : params.n, of_a_ ? job.coord.row : job.coord.column, job.range};
  }

  __device__ void skip_finished_jobs() {
    while (is_done() && (job_ += gridDim.x) < problem_.schedule.jobs()) next_ = first_tile();
  }

  const Problem& problem_;
  bool of_a_;
  FloatPipeline<Stages> pipeline_;
  unsigned job_ = blockIdx.x;
  TileSource next_;
};

}  // namespace ptxrt::ops::split
