// Tiles and slices as in block_tile.cuh, but no barrier ever holds the whole block: one warpgroup
// does nothing but feed a ring of slices, and the others do nothing but multiply. Blocks are
// persistent, so the next tile's slices arrive while one is stored.
#pragma once

#include "../ring.cuh"
#include "block_tile.cuh"

namespace ptxrt::gemm {

/// The whole of a kernel. `for_each_tile(visit)` calls visit(tile, tag) for each of the block's
/// tiles, and `store(tile, sums, tag)` ends one.
template <class Real, TileShape Shape, class ForEachTile, class Store>
__device__ inline void multiply_fed_tiles(void* slices, ForEachTile for_each_tile, Store store) {
  using Tile = BlockTile<Real, Shape>;
  constexpr int feeding_registers = 56;
  constexpr int multiplying_registers = Shape.blocks_per_sm == 1 ? 224 : 200;  // all that are left

  hopper::Ring<Shape.stages, Shape.slice_bytes()> ring(slices);
  ring.create_barriers(feeding_threads, Shape.threads());

  if (hopper::warpgroup() == Shape.threads() / 128) {
    hopper::shrink_registers<feeding_registers>();
    for_each_tile([&](const Tile& tile, auto) {
      for (typename Tile::template Feed<feeding_threads> feed(tile); feed.unloaded() > 0;) {
        const unsigned slot = ring.claim();
        feed.start_next(tile.slice(slot));
        hopper::barrier_arrive_after_copies(ring.filled(slot));
      }
    });
    ampere::end_copy_group();
    ampere::wait_for_copies<0>();
    return;
  }

  hopper::grow_registers<multiplying_registers>();
  for_each_tile([&](const Tile& tile, auto tag) {
    typename Tile::Warp warp;
    for (unsigned left = tile.slices(); left != 0; --left) {
      const unsigned slot = ring.pop();
      warp.add(tile.slice(slot), tile.slice(slot) + Shape.a_values());
      ring.release(slot);
    }
    store(tile, warp, tag);
  });
}

}  // namespace ptxrt::gemm
