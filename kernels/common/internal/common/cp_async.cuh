// Asynchronous copies from global to shared memory (cp.async, from sm_80).
#pragma once

namespace ptxrt::ampere {

/// Starts a copy of Bytes (4, 8 or 16) to shared memory. Only the first `valid` bytes are read, and
/// the rest are zero-filled. Before sm_80 the copy is synchronous.
template <int Bytes>
__device__ inline void cp_async(void* to, const void* from, int valid) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(address), "l"(from),
                 "r"(valid)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(from),
                 "n"(Bytes), "r"(valid)
                 : "memory");
  }
#else
#pragma unroll
  for (int i = 0; i < Bytes / 4; ++i) {
    static_cast<unsigned*>(to)[i] = 4 * i < valid ? static_cast<const unsigned*>(from)[i] : 0;
  }
#endif
}

/// Like cp_async(), where either all the bytes are valid or none, in fewer instructions. It needs
/// sm_80.
template <int Bytes>
__device__ inline void cp_async_or_zero(unsigned to, const void* from, bool is_valid) {
  if constexpr (Bytes == 16) {
    asm volatile(
        "{ .reg .pred p; setp.eq.u32 p, %2, 0;\n"
        "cp.async.cg.shared.global.L2::128B [%0], [%1], 16, p; }" ::"r"(to),
        "l"(from), "r"(unsigned{is_valid})
        : "memory");
  } else {
    asm volatile(
        "{ .reg .pred p; setp.eq.u32 p, %2, 0; cp.async.ca.shared.global [%0], [%1], %3, p; }" ::
            "r"(to),
        "l"(from), "r"(unsigned{is_valid}), "n"(Bytes)
        : "memory");
  }
}

/// Commits the copies that this thread has started since its last commit, as one group.
__device__ inline void cp_async_commit() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until at most `Pending` of this thread's committed groups are in flight.
template <int Pending>
__device__ inline void cp_async_wait() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace ptxrt::ampere
