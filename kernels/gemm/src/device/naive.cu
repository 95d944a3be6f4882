// C = alpha A B + beta C with one thread per element of C, reading both operands from global
// memory. Each element is one chain of fused multiply-adds in order of k.
//
// Parameters: REAL (float or double) and TILE, the side of the square block.

#include "textbook.cuh"

extern "C" __global__ void matmul(const REAL* a, const REAL* b, REAL* c,
                                  const ptxrt::ops::gemm::GemmParams p) {
  const auto [product, row, column] = Element(p);
  a = p.batch.a.of(a, product);
  b = p.batch.b.of(b, product);
  if (row >= p.m || column >= p.n) return;

  REAL sum = 0;
  for (size_t i = 0; i < p.k; ++i) {
    sum = fma(a[row * p.a.mn + i * p.a.k], b[column * p.b.mn + i * p.b.k], sum);
  }
  ptxrt::ops::gemm::Epilogue(p.batch.c.of(c, product), p).store(row, column, sum);
}
