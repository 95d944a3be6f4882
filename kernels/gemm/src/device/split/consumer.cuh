// The consumers of split.cu and overlapped.cu. Two warpgroups multiply 64 rows each, and
// while one adds a chunk to its totals the other keeps the tensor cores busy.
#pragma once

#include "common/pipeline.cuh"
#include "job_loop.cuh"
#include "wide_wgmmas.cuh"

namespace ptxrt::ops::split {

using Pipeline = hopper::Pipeline<stages, stage_bytes>;

/// For each chunk of a job, the pipeline brings a tile of A and then `Subtiles` tiles of B.
template <unsigned Subtiles, class Stages = Pipeline>
class Consumer {
 public:
  __device__ Consumer(const Problem& problem, HopperSharedStorage& shared)
      : problem_(problem), shared_(shared), pipeline_(shared.pipeline) {}

  __device__ Outcome multiply(unsigned number) {
    const unsigned chunks = start_job<Subtiles>(problem_, number);
    GuardedSums sums[Subtiles];
    unsigned first_used = chunks;
    unsigned end_used = 0;
    for (unsigned chunk = 0; chunk < chunks; ++chunk) {
      const unsigned a = pipeline_.consumer_wait();
#pragma unroll
      for (unsigned s = 0; s < Subtiles; ++s) {
        const unsigned b = pipeline_.consumer_wait();
        const auto release_tiles = [&] {
          if (s + 1 == Subtiles) pipeline_.consumer_release(a);
          pipeline_.consumer_release(b);
        };
        if (add_chunk(sums[s], tiles_in(a, b), release_tiles)) {
          first_used = min(first_used, chunk);
          end_used = chunk + 1;
        }
      }
    }
    JobResult result(shared_, number, first_used, end_used);
    const gemm::TileJob job = problem_.job(job_index(opaque(number)));
#pragma unroll
    for (unsigned s = 0; s < Subtiles; ++s)
      result.finish(Subtile<Subtiles>(problem_, job, s), s, sums[s]);
    return result.worst();
  }

  __device__ void pass_over(unsigned number) {
    const unsigned chunks = chunks_of(problem_.job(job_index(number)).range.count);
#pragma unroll 1
    for (unsigned i = 0; i < chunks * (1 + Subtiles); ++i)
      pipeline_.consumer_release(pipeline_.consumer_wait());
  }

 private:
  /// The two tiles of a chunk. `flags` has those of both.
  struct TilePair {
    const ScaledTile& a;
    const ScaledTile& b;
    TileHeader of_a;
    TileHeader of_b;
    unsigned flags;
    MatrixDescriptor rows;
    MatrixDescriptor columns;
  };

  __device__ TilePair tiles_in(unsigned a_stage, unsigned b_stage) const {
    const ScaledTile& a = tile_in(shared_, a_stage);
    const ScaledTile& b = tile_in(shared_, b_stage);
    const TileHeader of_a = a.header;
    const TileHeader of_b = b.header;
    return {a,
            b,
            of_a,
            of_b,
            uniform(of_a.flags | of_b.flags),
            MatrixDescriptor(uniform(pipeline_.address(a_stage) + warpgroup_ * (plane_bytes / 2))),
            MatrixDescriptor(uniform(pipeline_.address(b_stage)))};
  }

  /// Adds the product of two tiles, and returns false if it is zero. It calls `release_tiles` once
  /// it has read them.
  template <class Release>
  __device__ bool add_chunk(GuardedSums& sums, const TilePair& tiles, Release release_tiles) const {
    Fragment partial;
    if (tiles.flags == 0) {
      multiply_without_gain(partial, tiles);
      release_tiles();
#pragma unroll
      for (unsigned e = 0; e < 64; ++e)
        sums.add_plain(e, partial[e], tiles.of_a.unscale * tiles.of_b.unscale);
      return true;
    }
    if (products_vanish(tiles.flags)) {
      release_tiles();
      return false;
    }
    add_with_row_scales(sums, partial, tiles, release_tiles);
    return true;
  }

  /// If B's tile is plain, one joint factor for each row undoes both scales.
  template <class Release>
  __device__ void add_with_row_scales(GuardedSums& sums, Fragment& partial, const TilePair& tiles,
                                      Release release_tiles) const {
    const TileHeader& of_b = tiles.of_b;
    const float unscales[] = {tiles.a.unscales[fragment_row(0)], tiles.a.unscales[fragment_row(1)]};
    const float joint[] = {fabsf(unscales[0]) * of_b.unscale, fabsf(unscales[1]) * of_b.unscale};
    const bool has_joint_scales = __all_sync(
        ~0U, (of_b.flags == 0) & is_exact(joint[0], unscales[0]) & is_exact(joint[1], unscales[1]));
    const bool has_faint_values =
        __any_sync(~0U, (of_b.flags & faint_values) | (fminf(unscales[0], unscales[1]) < 0));
    tiles.flags == row_scales ? multiply_without_gain(partial, tiles)
                              : multiply_with_gain(partial, tiles);
    const bool has_read_columns =
        has_faint_values && sums.record_losses<true>(partial, unscales, tiles.b.unscales,
                                                     tolerance_of(problem_.params.k));
    if (!has_joint_scales) sums.add_scaled(partial, unscales, tiles.b.unscales);
    if (has_read_columns || !has_joint_scales)
      hopper::fence_async_proxy();  // Keeps the next TMA load from overtaking queued reads.
    release_tiles();
    if (has_joint_scales) {
#pragma unroll
      for (unsigned e = 0; e < 64; ++e) sums.add_plain(e, partial[e], joint[row_index(e)]);
    }
  }

  static __device__ void multiply_without_gain(Fragment& partial, const TilePair& tiles) {
    hopper::wgmma_fence();
    start_split_wgmmas<chunk_k, plane_bytes>(partial, tiles.rows, tiles.columns);
    hopper::wgmma_commit_and_wait(partial);
  }

  /// At least one of the tiles is wide.
  static __device__ void multiply_with_gain(Fragment& partial, const TilePair& tiles) {
    const MatrixDescriptor rows = tiles.rows;
    const MatrixDescriptor columns = tiles.columns;
    const bool is_a_wide = __any_sync(~0U, tiles.of_a.flags & wide_tile);
    const unsigned to_low = is_a_wide ? plane_bytes : 0;
    const unsigned to_other = plane_bytes - to_low;
    multiply_wide(
        partial, __any_sync(~0U, tiles.of_a.flags & tiles.of_b.flags & wide_tile),
        [&] { start_plane_wgmmas<chunk_k, true>(partial, rows + to_low, columns + to_other); },
        [&] { start_plane_wgmmas<chunk_k>(partial, rows + to_other, columns + to_low); },
        [&] { start_plane_wgmmas<chunk_k>(partial, rows, columns); });
  }

  /// Whether the product of a row's factor and a power of two has neither overflowed nor
  /// underflowed.
  static __device__ bool is_exact(float product, float factor) {
    return (product != 0 || factor == 0) && isfinite(product);
  }

  const Problem& problem_;
  HopperSharedStorage& shared_;
  Stages pipeline_;
  unsigned warpgroup_ = hopper::warpgroup();
};

}  // namespace ptxrt::ops::split
