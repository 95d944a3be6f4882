// A = UᵀU in place as the textbook has it, with two launches for each k: one divides row k by the
// root of its pivot, and one subtracts that row's products from the upper triangle below it. An
// element is rounded once for each row above it.
//
// Parameter: REAL.

/// One block, whose threads all read the pivot before one of them replaces it.
extern "C" __global__ void cholesky_scale(REAL* a, size_t n, size_t pitch, size_t k) {
  REAL* row = a + k * pitch;
  const REAL root = row[k] > 0 && isfinite(row[k]) ? sqrt(row[k]) : nan("");
  __syncthreads();
  for (size_t j = threadIdx.x; j < n; j += blockDim.x)
    row[j] = j < k ? 0 : j == k ? root : row[j] / root;
}

/// A thread for each element below and right of the pivot.
extern "C" __global__ void cholesky(REAL* a, size_t n, size_t pitch, size_t k) {
  const size_t i = k + 1 + blockIdx.y * blockDim.y + threadIdx.y;
  const size_t j = k + 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= j && j < n) a[i * pitch + j] -= a[k * pitch + i] * a[k * pitch + j];
}
