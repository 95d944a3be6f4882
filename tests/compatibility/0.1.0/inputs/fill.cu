#ifndef VALUE
#define VALUE 7
#endif

__global__ void fill(int* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = VALUE;
}
