// FP32 C = A B on Hopper's FP16 tensor cores, in four launches: measure, pack, product, repair.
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
// that of the others'. Inf and NaN fail the comparison too. A tile with a failure is computed again
// by the repair kernel, on the FMA units.
//
// Parameter: PANELS (1 or 2), the tile's width in units of 128 columns.

#include "fma_tile.cuh"
#include "split_prepare.cuh"
#include "split_product.cuh"

using namespace ptxrt::split;

extern "C" __global__ void __launch_bounds__(prepare_threads)
    split_measure(const Operand a, const Operand b, size_t k) {
  measure(Patch(blockIdx.x, a, b, k));
}

extern "C" __global__ void __launch_bounds__(prepare_threads)
    split_pack(const Operand a, const Operand b, size_t k) {
  // Backwards, to start with what the measuring pass left in L2.
  pack(Patch(gridDim.x - 1 - blockIdx.x, a, b, k));
}

extern "C" __global__ void __launch_bounds__(product_threads, 1)
    split_product(const __grid_constant__ Operand a, const __grid_constant__ Operand b, float* c,
                  unsigned chunks, unsigned* suspect_tiles) {
  extern __shared__ __align__(1024) unsigned char ring[];
  Product<PANELS>{a, b, c, chunks, suspect_tiles}.run(ring);
}

extern "C" __global__ void __launch_bounds__(repair_threads, 2)
    split_repair(const float* a, const float* b, float* c, size_t m, size_t n, size_t k,
                 const unsigned* suspect_tiles) {
  using Tile = FmaTile<float, panel_lines>;
  static_assert(Tile::threads == repair_threads);
  if (suspect_tiles[blockIdx.x] != 0) Tile::multiply(blockIdx.x, a, b, c, m, n, k);
}
