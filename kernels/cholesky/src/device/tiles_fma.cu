// Batched POTRF and TRSM by fused multiply-adds.

#define MATH fma
#include "tiles.cuh"
