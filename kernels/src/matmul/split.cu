// FP32 C = alpha A B + beta C on Hopper's FP16 tensor cores, in two steps: prepare, then
// multiply.
//
// Each row of A and column of B is scaled by a power of two, so that its peak lies just under 2^15,
// and each value x is split into two FP16 numbers: high = round(x), low = round(x - high). Then
//
//     a b  ~  a.low b.high + a.high b.low + a.high b.high
//
// With u = 2^-24, the split changes each factor by at most 2u and the dropped low x low term is at
// most 4u of the product. The tensor cores truncate as they add, a bias that would grow with K, so
// they only ever sum one chunk of 64; chunks are added in FP32, rounded to nearest.
//
// The guard. A value more than about 2^16 below its line's peak is *faint*: it keeps an absolute
// accuracy of 2^-25, not a relative one. Ordinary data has a few, and they matter only if the rest
// of the dot product is as small. So each element compares the most that faint values can have cost
// it with (K / 64) u times a lower bound on its |A||B|: the magnitude of the last chunk's sum plus
// that of the others'. Inf and NaN fail the comparison too. Rows with a failure are computed again
// on the FMA units, when their block has finished its tiles.
//
// Parameter: COLUMNS (128 or 256), the tile's width.

#include "../dependent_launch.cuh"
#include "split_guarded.cuh"
#include "split_patches.cuh"
#include "split_sheaf.cuh"

using namespace ptxrt;
using namespace ptxrt::split;

extern "C" __global__ void __launch_bounds__(sheaf_most_threads, 1)
    matmul_prepare(const __grid_constant__ Operand a, const __grid_constant__ Operand b, size_t k) {
  let_next_kernel_start();
  const size_t line = size_t{blockIdx.x} * sheaf_lines;
  const bool in_a = line < a.padded_lines;
  Sheaf(in_a ? a : b, in_a ? line : line - a.padded_lines, k).prepare();
}

/// This and the next take the place of matmul_prepare where K is too long for it.
extern "C" __global__ void __launch_bounds__(patch_threads)
    matmul_measure(const Operand a, const Operand b, size_t k) {
  measure(Patch(blockIdx.x, a, b, k));
}

extern "C" __global__ void __launch_bounds__(patch_threads)
    matmul_pack(const Operand a, const Operand b, size_t k) {
  wait_for_previous_kernel();
  // Backwards, to start with what the measuring pass left in L2.
  pack(Patch(gridDim.x - 1 - blockIdx.x, a, b, k));
}

extern "C" __global__ void __launch_bounds__(product_threads, 1)
    matmul(const __grid_constant__ Operand a, const __grid_constant__ Operand b, float* c,
           unsigned char* suspects, const __grid_constant__ gemm::Problem problem) {
  extern __shared__ __align__(1024) unsigned char ring[];  // the period of the swizzle
  wait_for_previous_kernel();
  GuardedTiles<COLUMNS / panel_lines> tiles{a, b, problem, {c, problem}, suspects};
  Product<decltype(tiles)>{tiles}.run(ring, [&] { tiles.repair(ring); });
}
