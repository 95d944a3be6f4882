// C = alpha A B + beta C by fused multiply-adds, for GPUs from sm_70 and for the emulator. A lane
// keeps up to 8 x 8 accumulators in registers, and K-tiles of A and B reach it through shared
// memory.
//
// Each split-K slice is one chain of fused multiply-adds, so the error is at most K u |A||B|, and
// Inf and NaN appear where IEEE arithmetic puts them.

#include "multistage_kernel.cuh"
