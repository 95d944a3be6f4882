// Where the FP16-split kernels keep their scaled tiles in the workspace.
#pragma once

#include "desc.hpp"
#include "device/split/layout.hpp"

namespace ptxrt::ops::gemm {

/// The part of a batch that is packed at once.
struct Subproblem {
  Extent extent;
  Size products;
};

/// A subproblem's scaled tiles: those of A, and then those of B.
struct PackedProduct {
  PackedProduct(const Subproblem& part, Size tile_columns, bool a_is_shared, bool b_is_shared)
      : chunks(split::chunks_of(part.extent.k)),
        a{nullptr, static_cast<unsigned>(ceil_div(part.extent.m, split::packed_rows)),
          static_cast<unsigned>(a_is_shared ? 1 : part.products)},
        b{nullptr,
          static_cast<unsigned>(ceil_div(part.extent.n, tile_columns) * tile_columns /
                                split::packed_rows),
          static_cast<unsigned>(b_is_shared ? 1 : part.products)} {}

  [[nodiscard]] Size tiles(const split::PackedOperand& operand) const {
    return chunks * operand.products * operand.row_tiles;
  }
  [[nodiscard]] Size tiles() const { return tiles(a) + tiles(b); }
  [[nodiscard]] Size bytes() const { return tiles() * split::workspace_tile_bytes; }

  void place_at(std::byte* memory) {
    a.tiles = reinterpret_cast<unsigned char*>(memory);
    b.tiles = a.tiles + tiles(a) * split::workspace_tile_bytes;
  }

  Size chunks;
  split::PackedOperand a;
  split::PackedOperand b;
};

}  // namespace ptxrt::ops::gemm
