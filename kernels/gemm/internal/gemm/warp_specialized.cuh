// The warp-specialised form of block_tile.cuh's mainloop (sm_90a). One producer warpgroup only
// loads K-tiles into a pipeline, and the consumer warps only multiply, so no barrier ever stops the
// whole block. Blocks are persistent, so the next tile's loads overlap the epilogue.
//
// `for_each_tile(visit)` calls visit(tile, tag) for each of the block's tiles, and
// `store(tile, accumulators, tag)` is the epilogue.
#pragma once

#include "common/pipeline.cuh"
#include "common/warpgroup.cuh"
#include "gemm/block_tile.cuh"

namespace ptxrt::ops::gemm {

/// Its barriers expect `producer_threads` and Shape.threads() arrivals.
template <TileShape Shape>
using TilePipeline = hopper::Pipeline<Shape.stages, Shape.stage_bytes()>;

template <class Real, TileShape Shape, class ForEachTile>
__device__ inline void produce_tiles(TilePipeline<Shape>& pipeline, ForEachTile for_each_tile) {
  using Tile = BlockTile<Real, Shape>;
  for_each_tile([&](const Tile& tile, auto) {
    for (typename Tile::template Producer<producer_threads> producer(tile);
         producer.k_left() > 0;) {
      const unsigned stage = pipeline.producer_acquire();
      producer.load_next(tile.stage_memory(stage));
      hopper::mbarrier_arrive_after_cp_async(pipeline.full_barrier(stage));
    }
  });
  ampere::cp_async_commit();
  ampere::cp_async_wait<0>();
}

template <class Real, TileShape Shape, class ForEachTile, class Store>
__device__ inline void consume_tiles(TilePipeline<Shape>& pipeline, ForEachTile for_each_tile,
                                     Store store) {
  using Tile = BlockTile<Real, Shape>;
  for_each_tile([&](const Tile& tile, auto tag) {
    typename Tile::Warp warp;
    for (unsigned remaining = tile.k_tiles(); remaining != 0; --remaining) {
      const unsigned stage = pipeline.consumer_wait();
      warp.add(tile.stage_memory(stage), tile.stage_memory(stage) + Shape.a_values());
      pipeline.consumer_release(stage);
    }
    store(tile, warp, tag);
  });
}

/// The body of a kernel.
template <class Real, TileShape Shape, class ForEachTile, class Store>
__device__ inline void run_warp_specialized(void* stages, ForEachTile for_each_tile, Store store) {
  constexpr int producer_registers = 56;
  constexpr int consumer_registers =
      Shape.blocks_per_sm == 1 ? 224 : 200;  // What the producer leaves.

  TilePipeline<Shape> pipeline(stages);
  pipeline.init_barriers(producer_threads, Shape.threads());

  if (hopper::warpgroup() == Shape.threads() / 128) {
    hopper::shrink_registers<producer_registers>();
    produce_tiles<Real, Shape>(pipeline, for_each_tile);
  } else {
    hopper::grow_registers<consumer_registers>();
    consume_tiles<Real, Shape>(pipeline, for_each_tile, store);
  }
}

}  // namespace ptxrt::ops::gemm
