// The kernel of fed_fma.cu and fed_mma.cu. Its tiles and slices are those of tile.cuh, but no
// barrier ever holds the whole block: one warpgroup does nothing but feed a ring of slices, and the
// others do nothing but multiply. Blocks are persistent, so the next tile's slices arrive while one
// is stored.
//
// Parameters: KERNEL, REAL, and the tile's ROWS and COLUMNS; tile_shapes.hpp has the rest.
#pragma once

#include "../ring.cuh"
#include "block_tile.cuh"
#include "sum_parts.cuh"

using namespace ptxrt;
using namespace ptxrt::gemm;

constexpr TileShape shape = tile_shape(Engine::KERNEL, sizeof(REAL), ROWS, COLUMNS);
constexpr bool needs_more_registers =
    shape.warp_rows * shape.warp_columns * sizeof(REAL) > 32 * 32 * 8;
using Ring = hopper::Ring<shape.stages, shape.slice_bytes()>;

template <class Real>
using TileOf = BlockTile<Real, shape>;
using Tile = TileOf<REAL>;

template <class Real>
__device__ auto multiply(const TileOf<Real>& tile, Ring& ring) {
  using Warp = typename TileOf<Real>::Warp;
  const auto a = [&](unsigned slot) { return tile.slice(slot); };
  const auto b = [&](unsigned slot) { return tile.slice(slot) + shape.a_values(); };
  Warp warp;
  unsigned left = tile.slices();
  if constexpr (shape.engine == Engine::fed_fma || !needs_more_registers) {
    for (; left != 0; --left) {
      const unsigned slot = ring.pop();
      warp.add(a(slot), b(slot));
      ring.release(slot);
    }
  } else if (left != 0) {
    // With only two warps to a scheduler, neither can afford to wait for a slice's first values.
    unsigned slot = ring.pop();
    for (typename Warp::Start start(a(slot), b(slot)); left != 0; --left) {
      warp.add_by_mma(a(slot), b(slot), start, [&] {
        ring.release(slot);
        if (left == 1) return;
        slot = ring.pop();
        start = {a(slot), b(slot)};
      });
    }
  }
  return warp;
}

extern "C" __global__ void __launch_bounds__(shape.threads() + feeding_threads, shape.blocks_per_sm)
    matmul(const REAL* a, const REAL* b, REAL* c, REAL* parts,
           const __grid_constant__ Problem problem) {
  extern __shared__ __align__(16) unsigned char slices[];
  Ring ring(slices);
  ring.create_barriers(feeding_threads, shape.threads() / 32);
  const auto for_each_tile = [&](auto visit) {
    for (unsigned i = blockIdx.x; i < Tile::count(problem); i += gridDim.x) {
      visit(Tile(a, b, problem, Tile::corner(i, problem), slices));
    }
  };

  if (hopper::warpgroup() == shape.threads() / 128) {
    if constexpr (needs_more_registers) hopper::shrink_registers<56>();
    for_each_tile([&](const Tile& tile) {
      for (Tile::Feed<feeding_threads> feed(tile); feed.unloaded() > 0;) {
        const unsigned slot = ring.claim();
        feed.start_next(tile.slice(slot));
        hopper::barrier_arrive_after_copies(ring.filled(slot));
      }
    });
    ampere::end_copy_group();
    ampere::wait_for_copies<0>();
    return;
  }

  if constexpr (needs_more_registers) hopper::grow_registers<224>();
  for_each_tile([&](const Tile& tile) {
    tile.store(multiply(tile, ring), Output(c, problem).or_part_of(parts));
  });
}
