#include <offset.cuh>

__global__ void set(WORD* x) { *x = offset; }
