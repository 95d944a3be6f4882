#pragma once

namespace ptxrt::ops::gemm {

/// A key that orders floats by magnitude, except that zero comes last. It is the float's bits
/// without the sign, less one.
__device__ inline unsigned nonzero_rank(float value) { return 2 * __float_as_uint(value) - 1; }

}  // namespace ptxrt::ops::gemm
