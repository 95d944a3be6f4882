// Programmatic dependent launch (griddepcontrol, from sm_90).
#pragma once

namespace ptxrt {

/// A kernel that is launched as `programmatic` may start before the previous kernel on its stream
/// has ended, so it calls this before it touches memory. Code for targets before sm_90 must not be
/// launched that way.
__device__ inline void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets the next kernel on the stream start, if it is `programmatic`, once every block of this
/// kernel has called this function.
__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

}  // namespace ptxrt
