// Unblocked right-looking Cholesky, A = UᵀU in place, with two launches for each k. One divides row
// k by the root of its pivot, and one subtracts that row's products from the upper triangle below
// it. An element is rounded once for each row above it.
//
// Parameter: REAL.

/// Scales row k. It runs as one block, so that all threads can read the pivot before one replaces
/// it.
extern "C" __global__ void cholesky_scale(REAL* a, size_t n, size_t pitch, size_t k) {
  REAL* row = a + k * pitch;
  const REAL root = row[k] > 0 && isfinite(row[k]) ? sqrt(row[k]) : nan("");
  __syncthreads();
  for (size_t j = threadIdx.x; j < n; j += blockDim.x)
    row[j] = j < k ? 0 : j == k ? root : row[j] / root;
}

/// The rank-1 update, with a thread for each element below and right of the pivot.
extern "C" __global__ void cholesky(REAL* a, size_t n, size_t pitch, size_t k) {
  const size_t i = k + 1 + blockIdx.y * blockDim.y + threadIdx.y;
  const size_t j = k + 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= j && j < n) a[i * pitch + j] -= a[k * pitch + i] * a[k * pitch + j];
}
