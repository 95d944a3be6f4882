// Asynchronous copies and warp-wide products (sm_80 and later), one small function each.
#pragma once

namespace ptxrt::ampere {

/// Starts copying Bytes (4, 8 or 16) to shared memory: the first `valid` of them, and then zeros.
/// Older GPUs copy at once.
template <int Bytes>
__device__ inline void copy_async(void* to, const void* from, int valid) {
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

/// Makes a group of the copies started since the last one.
__device__ inline void end_copy_group() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all of this thread's groups but the latest `Pending`.
template <int Pending>
__device__ inline void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

// d += A B for 16 x 8 of A and 8 x 8 of B. With g = lane / 4 and t = lane % 4, a lane holds rows g
// and g + 8 of A, column g of B, and of d those rows at columns 2 t and 2 t + 1. Of A and B it
// holds two values of k, which may be any two as long as both operands agree. a[i][j] is k i and
// row j.

/// The operands are TF32: floats whose last 13 bits are ignored.
__device__ inline void mma(float (&d)[4], const float (&a)[2][2], const float (&b)[2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(__float_as_uint(a[0][0])), "r"(__float_as_uint(a[0][1])), "r"(__float_as_uint(a[1][0])),
        "r"(__float_as_uint(a[1][1])), "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

/// As exact as a chain of fused multiply-adds.
__device__ inline void mma(double (&d)[4], const double (&a)[2][2], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(a[0][0]), "d"(a[0][1]), "d"(a[1][0]), "d"(a[1][1]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(d[i % 2 * 2]), "+d"(d[i % 2 * 2 + 1])
        : "d"(a[i / 2][i % 2]), "d"(b[i / 2]));
  }
#endif
}

/// Two of those in one instruction, which needs sm_90.
__device__ inline void mma(double (&d)[4], const double (&a)[2][2][2], const double (&b)[2],
                           const double (&next_b)[2]) {
  asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3},"
      " {%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(a[0][0][0]), "d"(a[0][0][1]), "d"(a[0][1][0]), "d"(a[0][1][1]), "d"(a[1][0][0]),
        "d"(a[1][0][1]), "d"(a[1][1][0]), "d"(a[1][1][1]), "d"(b[0]), "d"(b[1]), "d"(next_b[0]),
        "d"(next_b[1]));
}

}  // namespace ptxrt::ampere
