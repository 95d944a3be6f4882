// FP32 C = alpha A B + beta C on Hopper's FP16 tensor cores, in four launches: measure, pack,
// product, repair.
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
// by the repair kernel, on the FMA units.
//
// Parameter: COLUMNS (128 or 256), the tile's width.

#include "../dependent_launch.cuh"
#include "split_guarded.cuh"
#include "split_prepare.cuh"

using namespace ptxrt;
using namespace ptxrt::split;

extern "C" __global__ void __launch_bounds__(prepare_threads)
    matmul_measure(const Operand a, const Operand b, size_t k) {
  measure(Patch(blockIdx.x, a, b, k));
}

extern "C" __global__ void __launch_bounds__(prepare_threads)
    matmul_pack(const Operand a, const Operand b, size_t k) {
  wait_for_previous_kernel();
  // Backwards, to start with what the measuring pass left in L2.
  pack(Patch(gridDim.x - 1 - blockIdx.x, a, b, k));
}

extern "C" __global__ void __launch_bounds__(product_threads, 1)
    matmul(const __grid_constant__ Operand a, const __grid_constant__ Operand b, float* c,
           unsigned char* suspects, const __grid_constant__ gemm::Problem problem) {
  extern __shared__ __align__(1024) unsigned char ring[];  // the period of the swizzle
  const unsigned chunks = (problem.k + chunk_depth - 1) / chunk_depth;
  wait_for_previous_kernel();
  using Work = GuardedTiles<COLUMNS / panel_lines>;
  Product<Work>{Work{a, b, {c, problem}, chunks, suspects}}.run(ring);
}

/// With K = 0 there has been no product, and this does all there is to do.
extern "C" __global__ void __launch_bounds__(repair_shape.threads(), 1)
    matmul_repair(const float* a, const float* b, float* c, const unsigned long long* suspects,
                  const __grid_constant__ gemm::Problem problem) {
  extern __shared__ __align__(1024) unsigned char ring[];
  wait_for_previous_kernel();
  const unsigned long long flags = problem.k == 0 ? ~0ULL : suspects[blockIdx.x];
  if (flags == 0) return;
  const unsigned across = (problem.n + panel_lines - 1) / panel_lines;
  const gemm::BlockTile<float, repair_shape> tile(
      a, b, problem, {blockIdx.x / across, blockIdx.x % across}, {0, problem.k}, ring);
  tile.store(tile.multiply(), {c, problem},
             [flags](int row) { return (flags >> row / 16 * 8 & 1) != 0; });
}
