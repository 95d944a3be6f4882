// C = A B on the plain FMA units, one block per tile; fma_tile.cuh has the tiling.
//
// Parameters: REAL (float or double) and TILE (64, or 128 for float).

#include "fma_tile.cuh"

using Tile = FmaTile<REAL, TILE>;

extern "C" __global__ void __launch_bounds__(Tile::threads, 2)
    matmul_fma(const REAL* a, const REAL* b, REAL* c, size_t m, size_t n, size_t k) {
  Tile::multiply(blockIdx.x, a, b, c, m, n, k);
}
