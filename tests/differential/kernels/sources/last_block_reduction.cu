// Each block sums a share, and whichever ends last adds the shares up, in a fixed order.
#include "common.cuh"

__device__ unsigned blocks_done = 0;

__device__ double block_sum(double value) {
  __shared__ double partial[64];
  partial[threadIdx.x] = value;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  __syncthreads();
  return partial[0];
}

__global__ void last_block_reduction(int count, const double* values, volatile double* sums) {
  __shared__ bool is_last;
  double sum = 0;
  for (int i = thread_index(); i < count; i += thread_count()) sum += values[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = sum;
    __threadfence();
    is_last = atomicInc(&blocks_done, gridDim.x) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  sum = block_sum(threadIdx.x < gridDim.x ? sums[threadIdx.x] : 0.0);
  if (threadIdx.x == 0) sums[gridDim.x] = sum;
}
