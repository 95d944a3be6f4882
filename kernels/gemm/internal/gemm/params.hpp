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

/// Where the A, the B or the C of each product in a batch lies. The unit is an element.
struct BatchedMatrix {
  Size stride = 0;  ///< From one product's matrix to the next; with 0 they share it.
  Size offset = 0;  ///< Added to each matrix's address, for a subproblem.

  /// The kernel's argument is an array of pointers, and `stride` counts its entries.
  bool is_indirect = false;

#ifdef __CUDA_ARCH__
  /// The matrix of one product. `argument` is the kernel's a, b or c.
  template <class Real>
  __device__ Real* of(Real* argument, Size product) const {
    Size distance = product * stride;
    if (is_indirect) {
      // As a distance from `argument`, the address is known to be in global memory. Otherwise
      // every access to the matrix would be a slower, generic one.
      const Size address = reinterpret_cast<const Size*>(argument)[distance];
      distance = (address - reinterpret_cast<Size>(argument)) / sizeof(Real);
    }
    return argument + distance + offset;
  }
#endif
};

struct Batch {
  Size count = 1;
  BatchedMatrix a{};
  BatchedMatrix b{};
  BatchedMatrix c{};
};

/// The part of a square C that a product computes. It leaves the rest untouched.
enum class Part { whole, upper, lower };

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
  Batch batch{};
};

}  // namespace ptxrt::ops::gemm
