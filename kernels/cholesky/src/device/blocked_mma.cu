// POTRF in FP64, on the tensor cores of sm_80 and later. FP64 MMAs are as accurate as
// fused multiply-adds.

#define MATH mma
#include "blocked.cuh"
