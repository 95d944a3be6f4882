// Counts bytes in a histogram for each block, and merges those.
#include "common.cuh"

__global__ void histogram(int count, const unsigned char* __restrict__ bytes, unsigned* bins) {
  __shared__ unsigned own[256];
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  for (int i = thread_index(); i < count; i += thread_count()) atomicAdd(&own[bytes[i]], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x)
    if (own[bin] != 0) atomicAdd(&bins[bin], own[bin]);
}
