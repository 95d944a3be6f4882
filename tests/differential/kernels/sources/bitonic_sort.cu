// Each block sorts 128 floats with a bitonic network.
#include "common.cuh"

__global__ void bitonic_sort(const float* values, float* sorted) {
  __shared__ float keys[128];
  const unsigned self = threadIdx.x;
  keys[self] = values[thread_index()];
  __syncthreads();
  for (unsigned run = 2; run <= blockDim.x; run *= 2) {
    for (unsigned distance = run / 2; distance > 0; distance /= 2) {
      const unsigned other = self ^ distance;
      const bool ascending = (self & run) == 0;
      if (other > self && (keys[self] > keys[other]) == ascending) {
        const float mine = keys[self];
        keys[self] = keys[other];
        keys[other] = mine;
      }
      __syncthreads();
    }
  }
  sorted[thread_index()] = keys[self];
}
