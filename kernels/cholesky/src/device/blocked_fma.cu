// POTRF by fused multiply-adds, for GPUs from sm_70 and for the emulator.

#define MATH fma
#include "blocked.cuh"
