// The arithmetic of fma.cu in the warp-specialised kernel, for large FP32 products on Hopper.
//
// A change outside the mainloop can make ptxas allocate the accumulators with more register bank
// conflicts, which costs 4%. The row `fma` of the benchmark's suite `sgemm` shows that.

#include "persistent_kernel.cuh"
