// How the blocks of one launch wait for each other. Each takes numbered tickets, and only ever
// waits for the work of lower numbers, which a running block holds. So none can wait for ever,
// however few of them the device runs at once.
#pragma once

#include "layout.hpp"

namespace ptxrt::potrf {

/// Returns the counter's value once it has reached `least`. What was written before then is
/// visible.
__device__ inline unsigned await(const unsigned* counter, unsigned least) {
  unsigned value;
  do {
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
                 : "=r"(value)
                 : "l"(__cvta_generic_to_global(counter))
                 : "memory");
  } while (value < least);
  return value;
}

/// Adds one, after all that this thread has written or has seen through a barrier.
__device__ inline void count_one(unsigned* counter) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(__cvta_generic_to_global(counter))
               : "memory");
}

/// The whole block calls each of these.
class Team {
 public:
  __device__ explicit Team(unsigned (&messages)[2]) : messages_(messages) {}

  __device__ unsigned take_ticket(unsigned* tickets) const {
    if (threadIdx.x == 0) messages_[0] = atomicAdd(tickets, 1);
    __syncthreads();
    const unsigned ticket = messages_[0];
    __syncthreads();
    return ticket;
  }

  /// Waits for both counters to reach `least`, and returns the lower.
  __device__ unsigned await_both(const unsigned* one, const unsigned* other, unsigned least) const {
    if (threadIdx.x < 2) messages_[threadIdx.x] = await(threadIdx.x == 0 ? one : other, least);
    __syncthreads();
    const unsigned lower = min(messages_[0], messages_[1]);
    __syncthreads();
    return lower;
  }

  __device__ void await_one(const unsigned* counter, unsigned least) const {
    if (threadIdx.x == 0) await(counter, least);
    __syncthreads();
  }

  __device__ void announce(unsigned* counter) const {
    __syncthreads();
    if (threadIdx.x == 0) count_one(counter);
  }

 private:
  unsigned (&messages_)[2];
};

}  // namespace ptxrt::potrf
