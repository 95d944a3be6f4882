// FP32 C = alpha A B + beta C on Hopper's FP16 tensor cores. A packing step splits both operands
// into FP16, and a persistent wgmma kernel multiplies them in tiles of 128 x COLUMNS.
//
// Each row of A and column of B is scaled by a power of two, so that its largest magnitude (amax)
// lies just under 2^15. Each value x is split into two FP16 numbers, and three products are summed:
//
//     high = round(x),  low = round(x - high)
//     a b  ~  a.low b.high + a.high b.low + a.high b.high
//
// With u = 2^-24, the split changes each factor by at most 2u and the dropped low x low term is at
// most 4u of the product. The tensor cores truncate as they add, a bias that would grow with K, so
// they only ever sum one chunk of 64; chunks are added in FP32, rounded to nearest.
//
// The accuracy guard. A value more than about 2^16 below its row's amax underflows in the split: it
// keeps an absolute accuracy of 2^-25, not a relative one. Ordinary data has a few such values, and
// they matter only if the rest of the dot product is as small. So the epilogue compares each
// element's worst-case underflow error with (K / 64) u times a lower bound on its |A||B|: the
// magnitude of the first chunk's sum plus that of the other chunks' sum. Inf and NaN fail the
// comparison too. Rows with a failure are recomputed with fused multiply-adds, after their block
// has finished its tiles.
//
// Parameter: COLUMNS (128 or 256), the tile's width.

#include "common/dependent_launch.cuh"
#include "split_epilogue.cuh"
#include "split_pack_one_pass.cuh"
#include "split_pack_two_pass.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::split;

/// One-pass packing.
extern "C" __global__ void __launch_bounds__(one_pass_max_threads, 1)
    matmul_prepare(const __grid_constant__ Operand a, const __grid_constant__ Operand b, size_t k) {
  let_next_kernel_start();
  const size_t row = size_t{blockIdx.x} * one_pass_rows;
  const bool in_a = row < a.padded_rows;
  OnePassPacker(in_a ? a : b, in_a ? row : row - a.padded_rows, k).run();
}

/// The first pass of two-pass packing, which replaces matmul_prepare where K is too long for it.
extern "C" __global__ void __launch_bounds__(two_pass_threads)
    matmul_measure(const Operand a, const Operand b, size_t k) {
  find_amax(StagedChunk(blockIdx.x, a, b, k));
}

/// The second pass of two-pass packing.
extern "C" __global__ void __launch_bounds__(two_pass_threads)
    matmul_pack(const Operand a, const Operand b, size_t k) {
  wait_for_previous_kernel();
  // The blocks go backwards, to start with what the first pass left in L2.
  pack(StagedChunk(gridDim.x - 1 - blockIdx.x, a, b, k));
}

extern "C" __global__ void __launch_bounds__(mainloop_threads, 1)
    matmul(const __grid_constant__ Operand a, const __grid_constant__ Operand b, float* c,
           unsigned char* recompute_flags, const __grid_constant__ gemm::GemmParams params) {
  extern __shared__ __align__(1024) unsigned char stages[];  // The swizzle's period.
  wait_for_previous_kernel();
  GuardedTiles<COLUMNS / packed_rows> tiles{a, b, params, {c, params}, recompute_flags};
  Mainloop<decltype(tiles)>{tiles}.run(stages, [&] { tiles.recompute(stages); });
}
