// What a student writes: a tiled product in FP64, and a Cholesky factorisation by columns of that
// product. It checks no error code. An argument plants one of the usual bugs.
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

constexpr int n = 40;
constexpr int tile = 16;

// In another file, so that a build with -rdc links device code.
__device__ double root_of(double value);

/// c = a aᵀ.
__global__ void multiply(const double* a, double* c, bool synchronises) {
  __shared__ double rows[tile][tile], columns[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int i = blockIdx.y * tile + y, j = blockIdx.x * tile + x;
  double sum = 0;
  for (int k = 0; k < n; k += tile) {
    rows[y][x] = i < n && k + x < n ? a[i * n + k + x] : 0;
    columns[y][x] = j < n && k + y < n ? a[j * n + k + y] : 0;
    __syncthreads();
    for (int t = 0; t < tile; ++t) sum += rows[y][t] * columns[t][x];
    if (synchronises) __syncthreads();
  }
  if (i < n && j < n) c[i * n + j] = sum;
}

__global__ void factor_column(double* c, int j, int rows) {
  const int i = j + threadIdx.x;
  double sum = i < rows ? c[i * n + j] : 0;
  for (int k = 0; k < j && i < rows; ++k) sum -= c[i * n + k] * c[j * n + k];
  if (i == j) c[j * n + j] = root_of(sum);
  __syncthreads();
  if (i > j && i < rows) c[i * n + j] = sum / c[j * n + j];
}

int main(int count, char** arguments) {
  const std::string bug = count > 1 ? arguments[1] : "";
  std::vector<double> lower(n * n), factor(n * n);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) lower[i * n + j] = i == j ? n : (3 * i + j) % 5 - 2;
  }
  const size_t bytes = n * n * sizeof(double);
  double *a, *c;
  cudaMalloc(&a, bytes);
  cudaMalloc(&c, bytes);
  cudaMemcpy(a, lower.data(), bytes, cudaMemcpyHostToDevice);
  multiply<<<dim3(3, 3), dim3(tile, tile)>>>(a, c, bug != "race");
  for (int j = 0; j < n; ++j)
    factor_column<<<1, bug == "block" ? 4096 : 64>>>(c, j, bug == "overrun" ? n + 1 : n);
  if (cudaIpcMemHandle_t handle; bug == "ipc")
    std::puts(cudaGetErrorName(cudaIpcGetMemHandle(&handle, c)));
  if (double* pinned; bug == "early" || bug == "crash") {
    cudaMallocHost(&pinned, bytes);
    cudaMemcpyAsync(pinned, c, bytes, cudaMemcpyDeviceToHost);
    std::printf("%.0f\n", bug == "early" ? *pinned : *c);
  }
  cudaMemcpy(factor.data(), c, bytes, cudaMemcpyDeviceToHost);

  bool is_right = true;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) is_right &= std::abs(factor[i * n + j] - lower[i * n + j]) < 1e-12;
  }
  std::puts(is_right ? "right" : "wrong");
}
