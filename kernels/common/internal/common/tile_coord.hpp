// NVRTC reads this file too.
#pragma once

namespace ptxrt::ops {

/// A tile's position in a matrix, counted in tiles.
struct TileCoord {
  unsigned row, column;
};

}  // namespace ptxrt::ops
