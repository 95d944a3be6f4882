// C = alpha A B + beta C with one thread per element of C. A block of TILE x TILE threads stages
// one tile of A and one of B in dynamic shared memory, so each value is read from global memory
// once per block. Each element is one chain of fused multiply-adds in order of k.
//
// Parameters: REAL (float or double) and TILE. Launch with 2 * TILE * TILE * sizeof(REAL) bytes.

#include "textbook.cuh"

extern "C" __global__ void matmul(const REAL* a, const REAL* b, REAL* c,
                                  const ptxrt::ops::gemm::GemmParams p) {
  extern __shared__ REAL tiles[][TILE][TILE];
  auto& a_tile = tiles[0];
  auto& b_tile = tiles[1];

  const auto [product, row, column] = Element(p);
  a = p.batch.a.of(a, product);
  b = p.batch.b.of(b, product);
  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;

  REAL sum = 0;
  for (size_t start = 0; start < p.k; start += TILE) {
    a_tile[y][x] = row < p.m && start + x < p.k ? a[row * p.a.mn + (start + x) * p.a.k] : 0;
    b_tile[y][x] = column < p.n && start + y < p.k ? b[column * p.b.mn + (start + y) * p.b.k] : 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < TILE; ++i) sum = fma(a_tile[y][i], b_tile[i][x], sum);
    __syncthreads();
  }
  ptxrt::ops::gemm::Epilogue(p.batch.c.of(c, product), p).store(row, column, sum);
}
