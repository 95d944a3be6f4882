// What thin.cu and its plan function agree on. NVRTC reads this file too.
#pragma once

namespace ptxrt::ops::gemm {

constexpr unsigned thin_threads = 256;
constexpr unsigned thin_rows_per_thread = 4;

/// Which operand is the long one, and how a block's threads are arranged over it.
struct ThinLayout {
  bool a_is_long;
  unsigned mn_threads;  ///< The threads along the long operand's rows; a power of two.
  unsigned blocks;      ///< For each product.
};

}  // namespace ptxrt::ops::gemm
