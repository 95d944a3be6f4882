// Only nvcc compiles this, since it has host code.
#include <offset.cuh>

__global__ void add(WORD* x) { *x += offset + 1; }

void launch_add(WORD* x) { add<<<1, 1>>>(x); }
