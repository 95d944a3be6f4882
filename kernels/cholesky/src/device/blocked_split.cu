// POTRF in FP32 on Hopper, by the FP16 split of split_tile_update.cuh. There is no TRSM here,
// because the split needs a bound on the values in advance, and right-hand sides have none.

#define MATH split
#include "blocked.cuh"
