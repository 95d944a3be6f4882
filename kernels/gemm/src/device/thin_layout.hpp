// What thin.cu and its plan function agree on. NVRTC reads this file too.
#pragma once

#include "common/size.hpp"

namespace ptxrt::ops::gemm {

constexpr unsigned thin_threads = 256;
constexpr unsigned thin_rows_per_thread = 4;

/// In FP32 GEMV a thread has few bytes in flight, so an SM needs more blocks to keep memory busy.
/// `few_bytes` is the size of the short operand's values at one K.
constexpr unsigned thin_blocks_per_sm(Size few_bytes) { return few_bytes == sizeof(float) ? 4 : 2; }

/// Which operand is the long one, and how a block's threads are arranged over it.
struct ThinLayout {
  bool a_is_long;
  unsigned mn_threads;  ///< The threads along the long operand's rows; a power of two.
  unsigned blocks;      ///< For each product.
};

}  // namespace ptxrt::ops::gemm
