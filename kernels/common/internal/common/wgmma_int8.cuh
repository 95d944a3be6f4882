// wgmma on signed bytes, with exact 32-bit sums (sm_90a).
#pragma once

#include "common/wgmma.cuh"

namespace ptxrt::hopper {

/// A thread's fragment of a 64 x 256 accumulator, laid out like Accumulator.
using IntAccumulator = int[128];

/// Waits until at most `Pending` committed groups of wgmmas are in flight.
template <int Pending>
__device__ inline void wgmma_wait_until() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Waits for every committed wgmma.
__device__ inline void wgmma_wait(IntAccumulator& sums) {
  wgmma_wait_until<0>();
#pragma unroll
  for (int& sum : sums) asm volatile("" : "+r"(sum)::"memory");
}

// clang-format off
#define PTXRT_FOUR(i) "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3])
#define PTXRT_SIXTEEN(i) PTXRT_FOUR(i), PTXRT_FOUR(i + 4), PTXRT_FOUR(i + 8), PTXRT_FOUR(i + 12)

/// Starts d = A Bᵀ, or with `adds` d += A Bᵀ, for 64 rows at `a`, 256 rows at `b` and 32 values of k.
__device__ inline void wgmma(IntAccumulator& d, MatrixDescriptor a, MatrixDescriptor b, bool adds) {
  asm volatile(
      "{ .reg .pred adds; setp.ne.u32 adds, %130, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,"
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31,"
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47,"
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63,"
      "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79,"
      "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95,"
      "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111,"
      "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
      "}, %128, %129, adds; }"
      : PTXRT_SIXTEEN(0), PTXRT_SIXTEEN(16), PTXRT_SIXTEEN(32), PTXRT_SIXTEEN(48),
        PTXRT_SIXTEEN(64), PTXRT_SIXTEEN(80), PTXRT_SIXTEEN(96), PTXRT_SIXTEEN(112)
      : "l"(a.bits()), "l"(b.bits()), "r"(unsigned{adds}));
}
// clang-format on

#undef PTXRT_SIXTEEN
#undef PTXRT_FOUR

}  // namespace ptxrt::hopper
