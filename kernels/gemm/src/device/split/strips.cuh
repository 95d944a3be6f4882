// The pipeline that brings resident.cu's streamed operand to one consumer warpgroup, as it is. On
// the way, other warps find each row's scale, which would take the consumers longer than the split.
#pragma once

#include "common/cp_async.cuh"
#include "common/pipeline.cuh"
#include "common/tma.cuh"
#include "job_loop.cuh"
#include "magnitudes.cuh"

namespace ptxrt::ops::split {

/// A strip's lines are its rows if the operand is A, and its values of K if the operand is B. That
/// is how an untransposed matrix lies in memory.
template <bool StreamsA>
class Strips {
 public:
  __device__ Strips(HopperSharedStorage& shared, unsigned warpgroup)
      : shared_(shared),
        warpgroup_(warpgroup),
        pipeline_(memory()),
        scales_(memory() + strip_stages * (strip_bytes + 16)) {}

  /// One thread calls this, before a barrier of the block.
  __device__ void init_barriers(bool uses_tma) const {
    pipeline_.init_barriers_alone(uses_tma ? 2 : strip_rows, 128);
    scales_.init_barriers_alone(strip_rows, 1);
  }

  /// The producer's loop, which one thread runs.
  __device__ void produce_by_tma(const Problem& problem, const hopper::TensorMap& map) {
    for_each_strip(problem, [&](unsigned stage, unsigned top, unsigned k, bool is_wanted) {
      for (unsigned box = 0; box < 2; ++box) {
        if (is_wanted) {
          hopper::tma_load_2d(pipeline_.address(stage) + box * box_bytes, map,
                              (StreamsA ? k : top) + box * box_columns, StreamsA ? top : k,
                              box_bytes, pipeline_.full_barrier(stage));
        } else {
          hopper::mbarrier_arrive(pipeline_.full_barrier(stage));
        }
      }
    });
  }

  /// The producer's loop for any operand, which `strip_rows` threads run.
  __device__ void produce_by_cp_async(const Problem& problem) {
    const gemm::GemmParams& params = problem.params;
    const float* const matrix =
        StreamsA ? params.batch.a.of(problem.a, 0) : params.batch.b.of(problem.b, 0);
    for_each_strip(problem, [&](unsigned stage, Size top, unsigned k, bool is_wanted) {
      if (is_wanted) copy(params, matrix, top, k, stage);
      hopper::mbarrier_arrive_after_cp_async(pipeline_.full_barrier(stage));
    });
    ampere::cp_async_commit();
    ampere::cp_async_wait<0>();
  }

  /// The loop that finds the scales. It takes a thread for each of a strip's rows.
  __device__ void measure(const Problem& problem) {
    const int plain_binades = plain_binades_of(problem.params.k);
    for (unsigned i = blockIdx.x; i < problem.schedule.jobs(); i += gridDim.x) {
#pragma unroll 1
      for (unsigned left = chunks_of(problem.params.k); left != 0; --left) {
        const unsigned stage = pipeline_.consumer_wait();
        if (!__any_sync(~0U, have_quit(shared_, 1U << warpgroup_, threadIdx.x % 32 == 0)))
          measure_row(stage, plain_binades);
        hopper::mbarrier_arrive(scales_.full_barrier(stage));
      }
    }
  }

  /// Waits for the next strip and its scales, and returns their stage.
  __device__ unsigned wait() {
    pipeline_.consumer_wait();
    return scales_.consumer_wait();
  }

  /// Each thread of the warpgroup calls this, once it has read its values.
  __device__ void release(unsigned stage) const {
    hopper::fence_async_proxy();  // Keeps the next TMA load from overtaking queued reads.
    pipeline_.consumer_release(stage);
  }

  __device__ StripScales& scales(unsigned stage) const {
    return *static_cast<StripScales*>(__cvta_shared_to_generic(scales_.address(stage)));
  }

  /// The values of the thread's two rows at k = 4 group + lane % 4 + 32 half. The swizzle repeats
  /// every eight lines, so most of an address is a constant.
  __device__ float2 read(unsigned stage, unsigned group, unsigned half) const {
    constexpr unsigned eight_lines = 8 * box_columns;
    const unsigned lane = threadIdx.x % 4;
    if (StreamsA) {
      const float* first =
          at(stage, fragment_row(0) % strip_rows, 4 * group + lane) + half * (box_bytes / 4);
      return {first[0], first[eight_lines]};
    }
    const float* first = at(stage, adjacent_row(0) % strip_rows, group % 2 * 4 + lane);
    return *reinterpret_cast<const float2*>(first + (group / 2 + 4 * half) * eight_lines);
  }

 private:
  static constexpr unsigned box_bytes = strip_bytes / 2;

  __device__ unsigned char* memory() const {
    return shared_.pipeline + (resident_chunks + warpgroup_) * stage_bytes;
  }

  __device__ void measure_row(unsigned stage, int plain_binades) const {
    constexpr unsigned count = StreamsA ? 4 : 1;
    const unsigned row = threadIdx.x % strip_rows;
    Magnitudes range, other_chain;
#pragma unroll
    for (unsigned k = 0; k < chunk_k; k += count) {
      const auto some = *reinterpret_cast<const Vector<float, count>*>(at(stage, row, k));
#pragma unroll
      for (unsigned e = 0; e < count; ++e)
        ((k + e) % 4 < 2 ? range : other_chain).include(some.values[e]);
    }
    range.include(other_chain);
    scales(stage).unscales[row] = range.row_unscale();
    const bool is_wide = __any_sync(~0U, !range.are_plain(plain_binades));
    if (row % 32 == 0) scales(stage).is_wide[row / 32] = is_wide;
  }

  /// Calls `load(stage, first row, first k, is_wanted)` for each strip, once its stage is empty.
  template <class Load>
  __device__ void for_each_strip(const Problem& problem, Load load) {
    for (unsigned i = blockIdx.x; i < problem.schedule.jobs(); i += gridDim.x) {
      const TileCoord coord = problem.job(i).coord;
      const Size top =
          Size{StreamsA ? coord.row : coord.column} * packed_rows + warpgroup_ * strip_rows;
      const bool is_wanted = !have_quit(shared_, 1U << warpgroup_);
#pragma unroll 1
      for (unsigned k = 0; k < problem.params.k; k += chunk_k)
        load(pipeline_.producer_acquire(), top, k, is_wanted);
    }
  }

  __device__ float* at(unsigned stage, unsigned row, unsigned k) const {
    const unsigned column = StreamsA ? k : row;
    const unsigned offset =
        column / box_columns * box_bytes + swizzled(StreamsA ? row : k, column % box_columns * 4);
    return static_cast<float*>(__cvta_shared_to_generic(pipeline_.address(stage) + offset));
  }

  /// Adjacent threads copy adjacent values. Those outside the operand are zero.
  __device__ void copy(const gemm::GemmParams& params, const float* matrix, Size top,
                       unsigned first_k, unsigned stage) const {
    const gemm::Strides strides = StreamsA ? params.a : params.b;
    const Size rows = StreamsA ? params.m : params.n;
    const int rows_left = top < rows ? min(rows - top, Size{strip_rows}) : 0;
    const int k_left = params.k - first_k;
    const int own = opaque(threadIdx.x) % strip_rows;
    const bool is_k_major = strides.k == 1;
    const int lines = is_k_major ? (own < k_left ? rows_left : 0) : (own < rows_left ? k_left : 0);
    const float* from = matrix + top * strides.mn + first_k * strides.k + own;
    const auto copy_lines = [&](Size pitch, auto place) {
#pragma unroll 4
      for (int line = 0; line < 64; ++line, from += pitch)
        ampere::cp_async<4>(place(line), from, line < lines);
    };
    if (is_k_major) return copy_lines(strides.mn, [&](int line) { return at(stage, line, own); });
    copy_lines(strides.k, [&](int line) { return at(stage, own, line); });
  }

  HopperSharedStorage& shared_;
  unsigned warpgroup_;
  hopper::Pipeline<strip_stages, strip_bytes> pipeline_;
  hopper::Pipeline<strip_stages, sizeof(StripScales)> scales_;  ///< Released with their strips.
};

}  // namespace ptxrt::ops::split
