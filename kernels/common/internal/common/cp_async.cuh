// Asynchronous copies from global to shared memory (cp.async, from sm_80).
#pragma once

namespace ptxrt::ampere {

/// Starts a copy of Bytes (4, 8 or 16) to an address in shared memory. Unless `is_valid`, it reads
/// nothing and writes zeros. It needs sm_80.
template <int Bytes>
__device__ inline void cp_async(unsigned to, const void* from, bool is_valid = true) {
  if constexpr (Bytes == 16) {
    asm volatile(
        "{ .reg .pred p; setp.eq.u32 p, %2, 0;\n"
        "cp.async.cg.shared.global.L2::128B [%0], [%1], 16, p; }" ::"r"(to),
        "l"(from), "r"(unsigned{is_valid})
        : "memory");
  } else {
    asm volatile(
        "{ .reg .pred p; setp.eq.u32 p, %2, 0;\n"
        "cp.async.ca.shared.global.L2::128B [%0], [%1], %3, p; }" ::"r"(to),
        "l"(from), "r"(unsigned{is_valid}), "n"(Bytes)
        : "memory");
  }
}

/// The same for a pointer, on any GPU. Before sm_80 the copy is synchronous.
template <int Bytes>
__device__ inline void cp_async(void* to, const void* from, bool is_valid = true) {
#if __CUDA_ARCH__ >= 800
  cp_async<Bytes>(static_cast<unsigned>(__cvta_generic_to_shared(to)), from, is_valid);
#else
#pragma unroll
  for (int i = 0; i < Bytes / 4; ++i)
    static_cast<unsigned*>(to)[i] = is_valid ? static_cast<const unsigned*>(from)[i] : 0;
#endif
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
