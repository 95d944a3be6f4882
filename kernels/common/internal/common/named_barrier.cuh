// Barriers for some of a block's warps.
#pragma once

#include "common/compiler_hints.cuh"

namespace ptxrt {

/// Like __syncthreads(), for `Threads` threads in whole warps. Number 0 is __syncthreads()'s own.
template <unsigned Threads>
struct NamedBarrier {
  unsigned number;

  __device__ void sync() const {
    asm volatile("bar.sync %0, %1;" ::"r"(number), "n"(Threads) : "memory");
  }

  /// Synchronises, and returns whether `condition` holds in any of the threads.
  __device__ bool any(bool condition) const {
    unsigned result;
    asm volatile(
        "{ .reg .pred p; setp.ne.u32 p, %3, 0; bar.red.or.pred p, %1, %2, p;"
        " selp.u32 %0, 1, 0, p; }"
        : "=r"(result)
        : "r"(number), "n"(Threads), "r"(unsigned{condition})
        : "memory");
    return uniform(result) != 0;
  }
};

/// The barrier of this thread's 128 threads. These take the numbers from 1 to 8.
__device__ inline NamedBarrier<128> warpgroup_barrier() { return {1 + threadIdx.x / 128}; }

}  // namespace ptxrt
