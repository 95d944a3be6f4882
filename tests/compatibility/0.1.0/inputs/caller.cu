extern __device__ int twice(int value);

__global__ void call(int* x) { *x = twice(*x); }
