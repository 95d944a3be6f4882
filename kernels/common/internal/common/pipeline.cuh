// A producer-consumer pipeline: a circular buffer of stages in shared memory, with a full and an
// empty mbarrier for each (sm_90a).
#pragma once

#include "common/mbarrier.cuh"

namespace ptxrt::hopper {

/// One thread's position in the pipeline; all threads visit the stages in the same order. The
/// memory holds the stages, and from `BarrierOffset` on each stage's two 8-byte barriers.
template <unsigned Stages, unsigned StageBytes, unsigned BarrierOffset = (Stages * StageBytes)>
class Pipeline {
 public:
  __device__ explicit Pipeline(const void* memory) : base_(shared_address(memory)) {}

  /// The whole block calls this before it uses the pipeline.
  __device__ void init_barriers(unsigned producer_arrivals, unsigned consumer_arrivals) const {
    if (threadIdx.x == 0) init_barriers_alone(producer_arrivals, consumer_arrivals);
    fence_async_proxy();
    __syncthreads();
  }

  /// Like init_barriers(), by one thread. The others must wait for it at a barrier.
  __device__ void init_barriers_alone(unsigned producer_arrivals,
                                      unsigned consumer_arrivals) const {
    for (unsigned stage = 0; stage < Stages; ++stage) {
      mbarrier_init(full_barrier(stage), producer_arrivals);
      mbarrier_init(empty_barrier(stage), consumer_arrivals);
    }
  }

  /// Waits until the next stage is empty, and returns it. The producer commits the stage by
  /// arriving at its full_barrier().
  __device__ unsigned producer_acquire() {
    mbarrier_wait(empty_barrier(stage_), phase_ ^ 1);
    return advance();
  }

  /// Waits until the next stage is full, and returns it.
  __device__ unsigned consumer_wait() {
    mbarrier_wait(full_barrier(stage_), phase_);
    return advance();
  }

  /// Arrives once at a stage's empty barrier, after reading the stage.
  __device__ void consumer_release(unsigned stage) const { mbarrier_arrive(empty_barrier(stage)); }

  __device__ unsigned address(unsigned stage) const { return base_ + stage * StageBytes; }
  __device__ unsigned full_barrier(unsigned stage) const {
    return base_ + BarrierOffset + stage * 16;
  }
  __device__ unsigned empty_barrier(unsigned stage) const { return full_barrier(stage) + 8; }

 private:
  __device__ unsigned advance() {
    const unsigned stage = stage_;
    if (++stage_ == Stages) {
      stage_ = 0;
      phase_ ^= 1;
    }
    return stage;
  }

  unsigned base_;
  unsigned stage_ = 0;
  unsigned phase_ = 0;
};

}  // namespace ptxrt::hopper
