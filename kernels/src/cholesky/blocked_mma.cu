// blocked.cuh and substitute.cuh for doubles, with their sums on the tensor cores of sm_80 and
// later. Those are as exact as fused multiply-adds.

#define ENGINE mma
#include "blocked.cuh"
#include "substitute.cuh"
