// C = alpha A B + beta C with one thread per element of C. A block of TILE x TILE threads stages
// one square of A and one of B in dynamic shared memory, so each value is read from global memory
// once per block. Each element is one chain of fused multiply-adds in order of k.
//
// Parameters: REAL (float or double) and TILE. Launch with 2 * TILE * TILE * sizeof(REAL) bytes.

#include "output.cuh"

extern "C" __global__ void matmul(const REAL* a, const REAL* b, REAL* c,
                                  const ptxrt::gemm::Problem p) {
  extern __shared__ REAL squares[][TILE][TILE];
  auto& a_square = squares[0];
  auto& b_square = squares[1];

  // Tiles are numbered along x alone, because y stops at 65535 blocks.
  const size_t tiles_across = (p.n + TILE - 1) / TILE;
  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;
  const size_t row = blockIdx.x / tiles_across * TILE + y;
  const size_t column = blockIdx.x % tiles_across * TILE + x;

  REAL sum = 0;
  for (size_t start = 0; start < p.k; start += TILE) {
    a_square[y][x] = row < p.m && start + x < p.k ? a[row * p.a.line + (start + x) * p.a.depth] : 0;
    b_square[y][x] =
        column < p.n && start + y < p.k ? b[column * p.b.line + (start + y) * p.b.depth] : 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < TILE; ++i) sum = fma(a_square[y][i], b_square[i][x], sum);
    __syncthreads();
  }
  ptxrt::gemm::Output(c, p).store(row, column, sum);
}
