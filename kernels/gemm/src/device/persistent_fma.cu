// The arithmetic of fma.cu in the warp-specialised kernel, for large FP32 products on Hopper.

#include "persistent_kernel.cuh"
