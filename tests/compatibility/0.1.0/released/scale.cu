#include "factor.cuh"

extern "C" __global__ void scale(const float* in, float* out, int n, float by) {
  if (threadIdx.x < n) out[threadIdx.x] = in[threadIdx.x] * by * factor + OFFSET;
}
