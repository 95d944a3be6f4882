// What warp-specialised kernels need to give warpgroups different roles (sm_90a).
#pragma once

namespace ptxrt::hopper {

/// The index of this thread's warpgroup. The shuffle tells the compiler that the value is uniform
/// across the warp.
__device__ inline unsigned warpgroup() { return __shfl_sync(~0U, threadIdx.x / 128, 0); }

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

/// Like __syncthreads(), but for only Count of the block's threads.
template <unsigned Count>
__device__ inline void named_barrier_sync() {
  asm volatile("bar.sync 1, %0;" ::"n"(Count) : "memory");
}

}  // namespace ptxrt::hopper
