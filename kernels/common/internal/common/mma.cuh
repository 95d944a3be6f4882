// Warp-level tensor-core instructions (mma.sync, from sm_80).
#pragma once

namespace ptxrt::ampere {

// Each mma() computes d += A B for a 16 x 8 A and an 8 x 8 B. Let g = lane / 4 and t = lane % 4.
// A lane holds rows g and g + 8 of A, column g of B, and those two rows of d at columns 2t and
// 2t + 1. Its A and B fragments have two values of k, which may be any two as long as both
// operands agree. a[i][j] is the i-th k of the j-th row.

/// The operands are TF32: floats whose last 13 bits are ignored.
__device__ inline void mma(float (&d)[4], const float (&a)[2][2], const float (&b)[2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(__float_as_uint(a[0][0])), "r"(__float_as_uint(a[0][1])), "r"(__float_as_uint(a[1][0])),
        "r"(__float_as_uint(a[1][1])), "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

/// The FP64 MMA is as accurate as a chain of fused multiply-adds.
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

/// Two FP64 MMAs, 16 values of k, in one instruction. It needs sm_90.
__device__ inline void mma(double (&d)[4], const double (&a)[2][2][2], const double (&b)[2],
                           const double (&next_b)[2]) {
  asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3},"
      " {%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(a[0][0][0]), "d"(a[0][0][1]), "d"(a[0][1][0]), "d"(a[0][1][1]), "d"(a[1][0][0]),
        "d"(a[1][0][1]), "d"(a[1][1][0]), "d"(a[1][1][1]), "d"(b[0]), "d"(b[1]), "d"(next_b[0]),
        "d"(next_b[1]));
}

/// d += A B for a 16 x 16 A and a 16 x 8 B in pairs of FP16, as load_matrices() gives them.
__device__ inline void mma(float (&d)[4], const unsigned (&a)[4], uint2 b) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b.x), "r"(b.y));
}

/// The same for a 16 x 32 A and a 32 x 8 B in fours of signed bytes, with exact sums.
__device__ inline void mma(int (&d)[4], const unsigned (&a)[4], uint2 b) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b.x), "r"(b.y));
}

/// ldmatrix: loads four 8 x 8 matrices of FP16 from shared memory. Lane 8 i + r names row r of
/// matrix i, and receives in to[i] the t-th pair of that matrix's row g.
__device__ inline void load_matrices(unsigned (&to)[4], unsigned row_address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(row_address)
               : "memory");
}

}  // namespace ptxrt::ampere
