// The part of K that a block sums over.
#pragma once

#include "common/size.hpp"

namespace ptxrt::ops::gemm {

struct KRange {
  Size first;
  Size count;

  /// One of the ranges of `slice_k` values that split-K divides K into. The last may be shorter, or
  /// empty.
  static __device__ KRange slice(Size k, Size slice_k, unsigned index) {
    const Size first = min(k, index * slice_k);
    return {first, min(k - first, slice_k)};
  }
};

}  // namespace ptxrt::ops::gemm
