// Unblocked right-looking Cholesky, A = UᵀU in place, by one block. For each k it divides row k by
// the root of its pivot, and subtracts that row's products from the upper triangle below it, one
// row per warp. It needs only __syncthreads(), and uses only one SM.
//
// Parameter: REAL.

extern "C" __global__ void __launch_bounds__(512) cholesky(REAL* a, size_t n, size_t pitch) {
  for (size_t k = 0; k < n; ++k) {
    REAL* row = a + k * pitch;
    const REAL root = row[k] > 0 && isfinite(row[k]) ? sqrt(row[k]) : nan("");
    __syncthreads();
    for (size_t j = threadIdx.x; j < n; j += blockDim.x)
      row[j] = j < k ? 0 : j == k ? root : row[j] / root;
    __syncthreads();
    for (size_t i = k + 1 + threadIdx.x / 32; i < n; i += blockDim.x / 32) {
      for (size_t j = i + threadIdx.x % 32; j < n; j += 32) a[i * pitch + j] -= row[i] * row[j];
    }
    __syncthreads();
  }
}
