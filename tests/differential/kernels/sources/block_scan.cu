// Blelloch's exclusive scan of two elements a thread, in dynamic shared memory.
#include "common.cuh"

__global__ void block_scan(const unsigned* values, unsigned* sums) {
  extern __shared__ unsigned tree[];
  const unsigned size = 2 * blockDim.x;
  for (unsigned i = threadIdx.x; i < size; i += blockDim.x) tree[i] = values[blockIdx.x * size + i];

  for (unsigned stride = 1; stride < size; stride *= 2) {
    __syncthreads();
    const unsigned right = (threadIdx.x + 1) * 2 * stride - 1;
    if (right < size) tree[right] += tree[right - stride];
  }
  if (threadIdx.x == 0) tree[size - 1] = 0;
  for (unsigned stride = size / 2; stride > 0; stride /= 2) {
    __syncthreads();
    const unsigned right = (threadIdx.x + 1) * 2 * stride - 1;
    if (right >= size) continue;
    const unsigned left = tree[right - stride];
    tree[right - stride] = tree[right];
    tree[right] += left;
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < size; i += blockDim.x) sums[blockIdx.x * size + i] = tree[i];
}
