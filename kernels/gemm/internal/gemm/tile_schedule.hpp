// How a launch divides a batch of products into jobs. NVRTC reads this file too.
#pragma once

#include "gemm/params.hpp"
#include "gemm/tile_order.hpp"

namespace ptxrt::ops::gemm {

/// A block is the smallest square of tiles. A triangle of T x T blocks is scheduled as a rectangle:
/// its upper half stays in place, and its lower half is turned into the gap. The rectangle is
/// (T + 1) / 2 x T if T is odd. Otherwise it is T / 2 x (T + 1), and the upper half moves one block
/// to the right.
struct Fold {
  Part part = Part::whole;
  unsigned row_shift = 0;  ///< The base-2 logarithm of the tiles down one block.
  unsigned column_shift = 0;
  unsigned blocks = 0;  ///< T.
  unsigned rows = 0;    ///< C's rows of tiles, which may end within the last block.
  unsigned columns = 0;
};

/// A job is a whole tile, or one split-K slice of one of the last tiles, which would otherwise
/// leave SMs idle. Slices write their sums to the workspace, a tile each, and last_wave_reduce.cuh
/// adds those.
struct TileSchedule {
  TileOrder order;

  unsigned whole_tiles;
  unsigned slices = 0;  ///< For each sliced tile; 0 without split-K.
  Divisor sliced_tiles{};
  Size slice_k = 0;

  Fold fold{};

  [[nodiscard]] constexpr unsigned jobs() const {
    return whole_tiles + slices * sliced_tiles.value();
  }
};

}  // namespace ptxrt::ops::gemm
