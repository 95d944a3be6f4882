// Functions that return their argument, and only change what the compiler knows of it.
#pragma once

namespace ptxrt {

/// Says that a value is the same in all of a warp's lanes. The compiler can then keep it in a
/// uniform register, and knows that a branch on it does not diverge.
__device__ inline unsigned uniform(unsigned value) { return __shfl_sync(~0U, value, 0); }

/// Hides where a value comes from. The compiler then works out afresh what it derives from the
/// value, instead of holding all that in registers from before a loop.
__device__ inline unsigned opaque(unsigned value) {
  asm volatile("" : "+r"(value));
  return value;
}

}  // namespace ptxrt
