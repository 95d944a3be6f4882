// blocked.cuh for floats on Hopper, with the sums of split_sums.cuh. It has no substitution, since
// right-hand sides have no bound that is known beforehand.

#define ENGINE split
#include "blocked.cuh"
