// The arithmetic of mma.cu in the warp-specialised kernel, for large FP64 products on Hopper.

#include "persistent_kernel.cuh"
