// Batched POTRF and TRSM in FP64, on the tensor cores of sm_80 and later.

#define MATH mma
#include "tiles.cuh"
