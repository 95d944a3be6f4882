// What warp-specialised kernels need to give warpgroups different roles (sm_90a).
#pragma once

#include "common/compiler_hints.cuh"

namespace ptxrt::hopper {

/// The index of this thread's warpgroup.
__device__ inline unsigned warpgroup() { return uniform(threadIdx.x / 128); }

/// setmaxnreg: lowers a warpgroup's registers per thread to Count, or raises them with registers
/// that another warpgroup has released. The whole warpgroup calls it.
template <int Count>
__device__ inline void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}
template <int Count>
__device__ inline void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

}  // namespace ptxrt::hopper
