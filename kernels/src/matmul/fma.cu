// C = alpha A B + beta C by fused multiply-adds, on any GPU and on the emulator. A lane keeps up to
// 8 x 16 sums in registers, and slices of A and B reach it through shared memory.
//
// Each part of K is one chain of fused multiply-adds, so the error is at most K u |A||B|, and Inf
// and NaN land where IEEE arithmetic puts them.

#include "tile.cuh"
