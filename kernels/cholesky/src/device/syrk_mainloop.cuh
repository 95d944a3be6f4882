// The mainloop of the FP32 SYRK, over packed tiles whose rows have one scale for all of K. Blocks
// are persistent, one per SM, and take tiles of one or two 128 x 128 subtiles in turn. One producer
// thread loads packed tiles into a pipeline with TMA. Two consumer warpgroups take 64 rows each,
// and while one adds a chunk to its totals the other keeps the tensor cores busy.
#pragma once

#include "common/pipeline.cuh"
#include "common/tile_coord.hpp"
#include "common/tma.cuh"
#include "common/warpgroup.cuh"
#include "gemm/split_wgmma.cuh"
#include "layout.hpp"

namespace ptxrt::ops::split {

using hopper::Accumulator;

using Pipeline = hopper::Pipeline<potrf::split_syrk_stages, packed_tile_bytes>;

/// Acquires the next stage, and starts loading a packed tile into it.
__device__ inline void load_packed_tile(Pipeline& pipeline, const unsigned char* packed_tile) {
  const unsigned stage = pipeline.producer_acquire();
  hopper::tma_load_bulk(pipeline.address(stage), packed_tile, packed_tile_bytes,
                        pipeline.full_barrier(stage));
}

/// `Work` is the tile scheduler and the epilogue. It has `tiles()` tiles that are `subtiles` wide,
/// and `tile(index)` gives one's position in subtiles. Its operands `packed_a()` and `packed_b()`
/// have `chunks` chunks. `finish(coord, total, last)` stores a subtile through its `epilogue`,
/// where `last` is the sum of the chunk that came last and `total` that of the others.
template <class Work>
struct Mainloop {
  Work& work;

  __device__ void run(const void* shared_memory) const {
    Pipeline pipeline(shared_memory);
    pipeline.init_barriers(1, 8);

    const unsigned warpgroup = hopper::warpgroup();
    if (warpgroup == 2) {
      hopper::shrink_registers<40>();
      if (threadIdx.x % 128 != 0) return;
      for (unsigned i = blockIdx.x; i < work.tiles(); i += gridDim.x)
        produce(pipeline, work.tile(i));
    } else {
      hopper::grow_registers<232>();
      for (unsigned i = blockIdx.x; i < work.tiles(); i += gridDim.x)
        consume(pipeline, work.tile(i), warpgroup);
    }
  }

 private:
  __device__ void produce(Pipeline& pipeline, TileCoord coord) const {
    for (unsigned chunk = work.chunks; chunk-- > 0;) {
      load_packed_tile(
          pipeline, work.packed_a() + (Size{coord.row} * work.chunks + chunk) * packed_tile_bytes);
#pragma unroll
      for (unsigned s = 0; s < Work::subtiles; ++s) {
        load_packed_tile(
            pipeline,
            work.packed_b() + (Size{coord.column + s} * work.chunks + chunk) * packed_tile_bytes);
      }
    }
  }

  __device__ void consume(Pipeline& pipeline, TileCoord coord, unsigned warpgroup) const {
    work.epilogue.template prefetch<packed_rows, Work::subtiles * packed_rows, 256>(
        Size{coord.row} * packed_rows, Size{coord.column} * packed_rows);
    Accumulator totals[Work::subtiles] = {};
    for (unsigned chunk = 1; chunk < work.chunks; ++chunk) {
      next_chunk(pipeline, warpgroup, [&](unsigned s, const Accumulator& partial) {
#pragma unroll
        for (unsigned i = 0; i < 64; ++i) totals[s][i] += partial[i];
      });
    }
    next_chunk(pipeline, warpgroup, [&](unsigned s, const Accumulator& partial) {
      work.finish({coord.row, coord.column + s}, totals[s], partial);
    });
  }

  /// Multiplies this warpgroup's rows of the next chunk of A by each packed tile of B, and passes
  /// each result to `accumulate`.
  template <class Accumulate>
  __device__ void next_chunk(Pipeline& pipeline, unsigned warpgroup, Accumulate accumulate) const {
    const unsigned a_stage = pipeline.consumer_wait();
    const MatrixDescriptor rows(pipeline.address(a_stage) + warpgroup * (plane_bytes / 2));
#pragma unroll
    for (unsigned s = 0; s < Work::subtiles; ++s) {
      const unsigned b_stage = pipeline.consumer_wait();
      Accumulator partial;
      hopper::wgmma_fence();
      start_split_wgmmas<chunk_k, plane_bytes>(partial, rows,
                                               MatrixDescriptor(pipeline.address(b_stage)));
      hopper::wgmma_commit_and_wait(partial);
      if (threadIdx.x % 32 == 0) {  // One arrival for the whole warp.
        if (s + 1 == Work::subtiles) pipeline.consumer_release(a_stage);
        pipeline.consumer_release(b_stage);
      }
      accumulate(s, partial);
    }
  }
};

}  // namespace ptxrt::ops::split
