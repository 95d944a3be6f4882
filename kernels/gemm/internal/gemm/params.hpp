// The arguments that every GEMM kernel takes. NVRTC reads this file too.
#pragma once

#include "common/size.hpp"

namespace ptxrt::ops::gemm {

/// An operand's strides in elements, one of which is 1. The kernels take A as M x K and B as N x K,
/// so a "row" of the operand B is a column of the matrix B. An operand is K-major if `k` is 1.
struct Strides {
  Size mn;
  Size k;
};

/// C = alpha A B + beta C. C is row-major; the strides describe the pitch and the transpose of A
/// and of B.
struct GemmParams {
  Size m;
  Size n;
  Size k;
  Strides a;
  Strides b;
  Size ldc;
  double alpha;
  double beta;
};

}  // namespace ptxrt::ops::gemm
