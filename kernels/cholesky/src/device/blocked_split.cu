// POTRF in FP32 on Hopper, by the FP16 split of split_tile_update.cuh.

#define MATH split
#include "blocked.cuh"
