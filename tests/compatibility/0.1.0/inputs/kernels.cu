#include "step.cuh"

struct Pair {
  float weight;
  int count;
};

__constant__ float offset = 1;
__device__ int launches;

extern "C" __global__ void axpy(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

template <class T, int STEP>
__global__ void add(T* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += STEP + extra_step;
}

namespace demo {
__global__ void __launch_bounds__(64) unpack(Pair pair, double* out) {
  *out = pair.weight * pair.count + offset;
  ++launches;
}
}  // namespace demo
