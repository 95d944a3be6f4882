#include <offset.cuh>

__global__ void set(T* x) { *x = offset; }
