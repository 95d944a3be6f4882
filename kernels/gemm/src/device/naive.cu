// C = alpha A B + beta C with one thread per element of C, reading both operands from global
// memory. Each element is one chain of fused multiply-adds in order of k.
//
// Parameters: REAL (float or double) and TILE, the side of the square block.

#include "gemm/epilogue.cuh"

extern "C" __global__ void matmul(const REAL* a, const REAL* b, REAL* c,
                                  const ptxrt::ops::gemm::GemmParams p) {
  // Tiles are numbered along x alone, because y stops at 65535 blocks.
  const size_t tiles_across = (p.n + TILE - 1) / TILE;
  const size_t row = blockIdx.x / tiles_across * TILE + threadIdx.y;
  const size_t column = blockIdx.x % tiles_across * TILE + threadIdx.x;
  if (row >= p.m || column >= p.n) return;

  REAL sum = 0;
  for (size_t i = 0; i < p.k; ++i) {
    sum = fma(a[row * p.a.mn + i * p.a.k], b[column * p.b.mn + i * p.b.k], sum);
  }
  ptxrt::ops::gemm::Epilogue(c, p).store(row, column, sum);
}
