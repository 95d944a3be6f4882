// How the blocks of one launch wait for each other. Each takes numbered tickets, and waits only for
// the work of lower tickets, which running blocks hold. So there is no deadlock, however few blocks
// are resident at once.
#pragma once

#include "common/counter.cuh"
#include "layout.hpp"

namespace ptxrt::ops::potrf {

/// Returns the counter's value once it has reached `least`, with acquire semantics.
__device__ inline unsigned spin_until(const unsigned* counter, unsigned least) {
  unsigned value;
  do {
    value = load_acquire(counter);
  } while (value < least);
  return value;
}

/// Takes tickets, waits and signals for a block. The whole block calls each member function.
class BlockSync {
 public:
  __device__ explicit BlockSync(unsigned (&broadcast)[2]) : broadcast_(broadcast) {}

  __device__ unsigned take_ticket(unsigned* tickets) const {
    if (threadIdx.x == 0) broadcast_[0] = atomicAdd(tickets, 1);
    __syncthreads();
    const unsigned ticket = broadcast_[0];
    __syncthreads();
    return ticket;
  }

  /// Waits for both counters to reach `least`, and returns the lower.
  __device__ unsigned wait_for_both(const unsigned* one, const unsigned* other,
                                    unsigned least) const {
    if (threadIdx.x < 2)
      broadcast_[threadIdx.x] = spin_until(threadIdx.x == 0 ? one : other, least);
    __syncthreads();
    const unsigned lower = min(broadcast_[0], broadcast_[1]);
    __syncthreads();
    return lower;
  }

  __device__ void wait_for(const unsigned* counter, unsigned least) const {
    if (threadIdx.x == 0) spin_until(counter, least);
    __syncthreads();
  }

  __device__ void signal(unsigned* counter) const {
    __syncthreads();
    if (threadIdx.x == 0) increment_release(counter);
  }

 private:
  unsigned (&broadcast_)[2];
};

}  // namespace ptxrt::ops::potrf
