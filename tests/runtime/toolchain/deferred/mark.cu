#include "mark.cuh"

extern "C" __global__ void mark(int* out) { *out = base + __CUDA_ARCH__ + STEP; }
