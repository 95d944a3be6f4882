// What persistent_kernel.cuh and its plan function agree on. NVRTC reads this file too.
#pragma once

namespace ptxrt::ops::gemm {

/// The tiles of the last wave, which are split along K. With no split-K, `tiles` is 0.
struct LastWave {
  unsigned first_tile;
  unsigned tiles;
  unsigned slices;
};

}  // namespace ptxrt::ops::gemm
