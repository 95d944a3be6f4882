// The order in which blocks take the tiles of a batch. NVRTC reads this file too.
#pragma once

#include "common/divisor.hpp"
#include "common/size.hpp"
#include "common/tile_coord.hpp"

namespace ptxrt::ops::gemm {

/// Tiles are numbered product by product, and then column by column within groups of rows (a
/// threadblock swizzle). The tiles in flight then form a square, and share operands in L2.
struct TileOrder {
  /// A product has `down` x `across` tiles, and a full group has `height` rows of them.
  constexpr TileOrder(Size down, Size across, Size height)
      : product_tiles(divisor(down * across)),
        group_tiles(divisor((height < down ? height : down) * across)),
        group_rows(divisor(height)),
        last_group_rows(divisor((down - 1) % height + 1)),
        last_group(static_cast<unsigned>((down - 1) / height)) {}

  [[nodiscard]] constexpr unsigned product_of(unsigned tile) const { return tile / product_tiles; }

  /// The tile's position in its product.
  [[nodiscard]] constexpr TileCoord coord_of(unsigned tile) const {
    const unsigned group = tile % product_tiles / group_tiles;
    const unsigned within = tile % product_tiles % group_tiles;
    const Divisor height = rows_of(group);
    return {group * group_rows.value() + within % height, within / height};
  }

  [[nodiscard]] constexpr Divisor rows_of(unsigned group) const {
    return group == last_group ? last_group_rows : group_rows;
  }

  Divisor product_tiles;
  Divisor group_tiles;
  Divisor group_rows;
  Divisor last_group_rows;
  unsigned last_group;

 private:
  /// A product with more tiles than a grid has blocks fits no device, but it may still be planned.
  static constexpr Divisor divisor(Size tiles) {
    constexpr unsigned most = (1U << 31U) - 1;
    return Divisor(tiles < most ? static_cast<unsigned>(tiles) : most);
  }
};

}  // namespace ptxrt::ops::gemm
