// What thin.cu and the host agree on. NVRTC reads this file too.
#pragma once

#include "problem.hpp"

namespace ptxrt::gemm {

constexpr unsigned thin_threads = 256;
constexpr unsigned thin_lines_per_thread = 4;

/// Which operand is the long one, and how a block's threads stand over it.
struct ThinLayout {
  bool a_is_long;
  unsigned line_lanes;  ///< Threads side by side over the lines; a power of two.
};

}  // namespace ptxrt::gemm
