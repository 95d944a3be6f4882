// Counters in global memory, by which one block tells others that its results are ready.
#pragma once

namespace ptxrt {

/// Reads a counter with acquire semantics.
__device__ inline unsigned load_acquire(const unsigned* counter) {
  unsigned value;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
               : "=r"(value)
               : "l"(__cvta_generic_to_global(counter))
               : "memory");
  return value;
}

/// Adds one to a counter, with release semantics: after all that this thread has written, or has
/// seen through a barrier.
__device__ inline void increment_release(unsigned* counter) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(__cvta_generic_to_global(counter))
               : "memory");
}

}  // namespace ptxrt
