#pragma once

namespace ptxrt::gemm {

/// Orders floats by magnitude, but with zero last: the bits with the sign shifted out, less one.
__device__ inline unsigned nonzero_rank(float value) { return 2 * __float_as_uint(value) - 1; }

}  // namespace ptxrt::gemm
