// C = A B with one thread per element of C, reading both operands from global memory.
// Each element is one chain of fused multiply-adds in order of k.
//
// Parameters: REAL (float or double) and TILE, the side of the square block.

extern "C" __global__ void matmul_naive(const REAL* a, const REAL* b, REAL* c, size_t m, size_t n,
                                        size_t k) {
  // Tiles are numbered along x alone, because y stops at 65535 blocks.
  const size_t tiles_across = (n + TILE - 1) / TILE;
  const size_t row = blockIdx.x / tiles_across * TILE + threadIdx.y;
  const size_t column = blockIdx.x % tiles_across * TILE + threadIdx.x;
  if (row >= m || column >= n) return;

  REAL sum = 0;
  for (size_t i = 0; i < k; ++i) sum = fma(a[row * k + i], b[i * n + column], sum);
  c[row * n + column] = sum;
}
