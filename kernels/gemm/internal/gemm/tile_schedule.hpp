// How a launch divides a batch of products into jobs. NVRTC reads this file too.
#pragma once

#include "common/divisor.hpp"
#include "common/size.hpp"

namespace ptxrt::ops::gemm {

/// The tiles of C are numbered product by product. A job is a whole tile, or one split-K slice of
/// one of the last tiles, which would otherwise leave SMs idle. Slices write their sums to the
/// workspace, a tile each, and last_wave_reduce.cuh adds those.
struct TileSchedule {
  // A product's tiles are in the order of grouped_tile().
  Divisor product_tiles;
  Divisor group_tiles;
  Divisor group_rows;
  Divisor last_group_rows;
  unsigned last_group;

  unsigned whole_tiles;
  unsigned slices = 0;  ///< For each sliced tile; 0 without split-K.
  Divisor sliced_tiles{};
  Size slice_k = 0;

  [[nodiscard]] constexpr unsigned jobs() const {
    return whole_tiles + slices * sliced_tiles.value();
  }
};

}  // namespace ptxrt::ops::gemm
