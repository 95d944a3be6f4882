// The part of K that a block sums over.
#pragma once

#include "common/size.hpp"

namespace ptxrt::ops::gemm {

struct KRange {
  Size first;
  Size count;

  /// One of the `slices` ranges that split-K divides K into. Each starts at a multiple of `step`.
  static __device__ KRange split_k_slice(Size k, Size step, unsigned slice = blockIdx.y,
                                         unsigned slices = gridDim.y) {
    if (slices == 1) return {0, k};
    const Size each = ((k + step - 1) / step + slices - 1) / slices * step;
    const Size first = min(k, slice * each);
    return {first, min(k - first, each)};
  }
};

}  // namespace ptxrt::ops::gemm
