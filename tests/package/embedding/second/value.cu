// Only nvcc compiles this, since it has host code.
#include <offset.cuh>

__global__ void add(T* x) { *x += offset + 1; }

void launch_add(T* x) { add<<<1, 1>>>(x); }
