// The order in which blocks take the tiles of a batch. NVRTC reads this file too.
#pragma once

#include "common/divisor.hpp"
#include "common/size.hpp"
#include "common/tile_coord.hpp"

namespace ptxrt::ops::gemm {

/// A number of tiles in Divisor's range. A product with more fits no device, but it is still
/// planned on its way to being cut into subproblems.
constexpr unsigned tile_count(Size tiles) {
  constexpr unsigned most = (1U << 31U) - 1;
  return tiles < most ? static_cast<unsigned>(tiles) : most;
}

/// Tiles are numbered product by product, and then column by column within groups of rows (a
/// threadblock swizzle). The tiles in flight then form a square, and share operands in L2.
struct TileOrder {
  /// A product has `down` x `across` tiles, and a full group has `height` rows of them.
  constexpr TileOrder(Size down, Size across, Size height)
      : product_tiles(tile_count(down * across)),
        group_tiles(tile_count((height < down ? height : down) * across)),
        group_rows(tile_count(height)),
        last_group_rows(tile_count((down - 1) % height + 1)),
        last_group(tile_count((down - 1) / height)) {}

  [[nodiscard]] constexpr unsigned product_of(unsigned tile) const { return tile / product_tiles; }

  /// The tile's position in its product.
  [[nodiscard]] constexpr TileCoord coord_of(unsigned tile) const {
    const unsigned group = tile % product_tiles / group_tiles;
    const unsigned within = tile % product_tiles % group_tiles;
    const Divisor height = group == last_group ? last_group_rows : group_rows;
    return {group * group_rows.value() + within % height, within / height};
  }

  Divisor product_tiles;
  Divisor group_tiles;
  Divisor group_rows;
  Divisor last_group_rows;
  unsigned last_group;
};

}  // namespace ptxrt::ops::gemm
