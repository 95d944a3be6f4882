// The order in which blocks take the tiles of a matrix.
#pragma once

namespace ptxrt::ops {

/// A tile's position in a matrix, counted in tiles.
struct TileCoord {
  unsigned row, column;
};

/// The tile with this index, when tiles are numbered column by column within groups of `group_rows`
/// rows (a threadblock swizzle). The tiles in flight then form a square, and share operands in L2.
__device__ inline TileCoord grouped_tile(unsigned index, unsigned tiles_down, unsigned tiles_across,
                                         unsigned group_rows) {
  const unsigned top = index / tiles_across / group_rows * group_rows;
  const unsigned within = index - top * tiles_across;
  const unsigned height = min(group_rows, tiles_down - top);
  return {top + within % height, within / height};
}

}  // namespace ptxrt::ops
