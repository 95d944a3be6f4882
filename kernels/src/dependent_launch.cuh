#pragma once

namespace ptxrt {

/// A kernel that is launched as `programmatic` may start early, and calls this before it touches
/// memory. Only code for sm_90 or later is launched so.
__device__ inline void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets such a kernel start, once every block of this one has said so.
__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

}  // namespace ptxrt
