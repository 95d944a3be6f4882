#include "value.cuh"

extern "C" __global__ void fill(int* out) { *out = value + STEP; }
