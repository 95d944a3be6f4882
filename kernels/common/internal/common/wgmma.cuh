// Warpgroup-level tensor-core instructions (wgmma, sm_90a).
#pragma once

namespace ptxrt::hopper {

/// wgmma's descriptor of a K-major operand in shared memory, with 128-byte rows and the
/// 128-byte swizzle.
class MatrixDescriptor {
 public:
  __device__ explicit MatrixDescriptor(unsigned address) : start_(address >> 4) {}

  __device__ MatrixDescriptor operator+(unsigned bytes) const {
    MatrixDescriptor moved = *this;
    moved.start_ += bytes >> 4;
    return moved;
  }

  __device__ unsigned long long bits() const {
    constexpr unsigned long long swizzle_128 = 1ULL << 62;
    constexpr unsigned long long eight_row_stride = (1024ULL >> 4) << 32;
    return swizzle_128 | eight_row_stride | start_;
  }

 private:
  unsigned start_;
};

/// A thread's fragment of a warpgroup's 64 x 128 accumulator. At index i, lane t of warp w holds
/// row 16 w + t / 4 + 8 (i / 2 % 2) and column 8 (i / 4) + 2 (t % 4) + i % 2.
using Accumulator = float[64];

/// A thread's fragment of a 64 x 64 accumulator, laid out like Accumulator.
using HalfAccumulator = float[32];

/// Keeps the compiler from moving uses of `sums` across the start or the end of a batch of wgmmas.
template <int Count>
__device__ inline void fence_registers(float (&sums)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) asm volatile("" : "+f"(sums[i])::"memory");
}

/// Keeps the compiler from moving the computation of register operands into a batch of wgmmas.
template <unsigned Count>
__device__ inline void fence_registers(unsigned (&operands)[Count][4]) {
#pragma unroll
  for (unsigned i = 0; i < 4 * Count; ++i)
    asm volatile("" : "+r"(operands[i / 4][i % 4])::"memory");
}

__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits for every committed wgmma.
template <int Count>
__device__ inline void wgmma_wait(float (&sums)[Count]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  fence_registers(sums);
}

template <int Count>
__device__ inline void wgmma_commit_and_wait(float (&sums)[Count]) {
  wgmma_commit();
  wgmma_wait(sums);
}

// clang-format off
#define PTXRT_EIGHT(use, i) \
  use(d[i]), use(d[i + 1]), use(d[i + 2]), use(d[i + 3]), \
  use(d[i + 4]), use(d[i + 5]), use(d[i + 6]), use(d[i + 7])
#define PTXRT_MMA(use, operands, ...) \
  asm volatile( \
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" \
      " %0,  %1,  %2,  %3,  %4,  %5,  %6,  %7,  %8,  %9, %10, %11, %12, %13, %14, %15," \
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31," \
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47," \
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63" \
      "}, " operands ";" \
      : PTXRT_EIGHT(use, 0), PTXRT_EIGHT(use, 8), PTXRT_EIGHT(use, 16), PTXRT_EIGHT(use, 24), \
        PTXRT_EIGHT(use, 32), PTXRT_EIGHT(use, 40), PTXRT_EIGHT(use, 48), PTXRT_EIGHT(use, 56) \
      : "l"(b.bits()), __VA_ARGS__)
#define PTXRT_HALF_MMA(use, adds) \
  asm volatile( \
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" \
      " %0,  %1,  %2,  %3,  %4,  %5,  %6,  %7,  %8,  %9, %10, %11, %12, %13, %14, %15," \
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31" \
      "}, %32, %33, " adds ", 1, 1, 0, 0;" \
      : PTXRT_EIGHT(use, 0), PTXRT_EIGHT(use, 8), PTXRT_EIGHT(use, 16), PTXRT_EIGHT(use, 24) \
      : "l"(a.bits()), "l"(b.bits()))

/// Starts d = A Bᵀ, or d += A Bᵀ, for 64 rows at `a`, 128 rows at `b` and 16 values of k.
__device__ inline void wgmma_set(Accumulator& d, MatrixDescriptor a, MatrixDescriptor b) {
  PTXRT_MMA("=f", "%65, %64, 0, 1, 1, 0, 0", "l"(a.bits()));
}
__device__ inline void wgmma_add(Accumulator& d, MatrixDescriptor a, MatrixDescriptor b) {
  PTXRT_MMA("+f", "%65, %64, 1, 1, 1, 0, 0", "l"(a.bits()));
}

/// Starts d = A Bᵀ, or d += A Bᵀ, for 64 rows at `a` and 64 rows at `b`.
__device__ inline void wgmma_set(HalfAccumulator& d, MatrixDescriptor a, MatrixDescriptor b) { PTXRT_HALF_MMA("=f", "0"); }
__device__ inline void wgmma_add(HalfAccumulator& d, MatrixDescriptor a, MatrixDescriptor b) { PTXRT_HALF_MMA("+f", "1"); }

/// The 64 x 128 wgmmas with A in registers, as pairs of FP16. Lane t's register i holds the row of
/// d[2 i], at k = 8 (i / 2) + 2 (t % 4) and the next k.
__device__ inline void wgmma_set(Accumulator& d, const unsigned (&a)[4], MatrixDescriptor b) {
  PTXRT_MMA("=f", "{%65, %66, %67, %68}, %64, 0, 1, 1, 0", "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));
}
__device__ inline void wgmma_add(Accumulator& d, const unsigned (&a)[4], MatrixDescriptor b) {
  PTXRT_MMA("+f", "{%65, %66, %67, %68}, %64, 1, 1, 1, 0", "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));
}
// clang-format on

#undef PTXRT_HALF_MMA
#undef PTXRT_MMA
#undef PTXRT_EIGHT

}  // namespace ptxrt::hopper
