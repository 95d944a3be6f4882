// One tile of C, computed by a block: slices of A and B pass through a ring in shared memory, a few
// ahead of the one that is being multiplied.
#pragma once

#include "magnitude.cuh"
#include "slice.cuh"
#include "warp_tile.cuh"

namespace ptxrt::gemm {

/// A tile's place, in tiles. They are numbered down bands of `band` rows, so that those in flight
/// form a square and share L2.
struct Corner {
  unsigned row, column;

  static __device__ Corner of(unsigned index, unsigned tiles_down, unsigned tiles_across,
                              unsigned band) {
    const unsigned top = index / tiles_across / band * band;
    const unsigned within = index - top * tiles_across;
    const unsigned height = min(band, tiles_down - top);
    return {top + within % height, within / height};
  }
};

template <class Real, TileShape Shape>
class BlockTile {
 public:
  using Warp = WarpTile<Real, Shape>;

  static constexpr int a_values = Shape.a_values();
  static constexpr int slice_values = Shape.slice_bytes() / sizeof(Real);

  /// Brings the tile's slices into shared memory one after another, with the help of Threads
  /// threads.
  template <int Threads>
  class Feed {
   public:
    __device__ explicit Feed(const BlockTile& tile)
        : problem_(tile.problem_),
          a_(tile.a_, turned ? problem_.a.depth : problem_.a.line,
             turned ? problem_.a.line : problem_.a.depth),
          b_(tile.b_, problem_.b.depth, problem_.b.line),
          rows_(min(problem_.m - tile.top_, Size(Shape.rows))),
          columns_(min(problem_.n - tile.left_, Size(Shape.columns))),
          unloaded_(tile.range_.count) {}

    /// Values of K; it goes on falling below zero.
    __device__ long long unloaded() const { return unloaded_; }

    __device__ void start_next(Real* slice) {
      if (unloaded_ > 0) {
        const int depth = min(unloaded_, static_cast<long long>(Shape.depth));
        a_.load(slice, turned ? depth : rows_, turned ? rows_ : depth);
        b_.load(slice + a_values, depth, columns_);
        a_.advance(Shape.depth * problem_.a.depth);
        b_.advance(Shape.depth * problem_.b.depth);
      }
      unloaded_ -= Shape.depth;
    }

   private:
    static constexpr bool turned = Shape.transposes_a();

    const Problem& problem_;
    SliceLoader<Real, turned ? Shape.depth : Shape.rows, turned ? Shape.rows : Shape.depth,
                Shape.a_pitch(), Threads, turned && !Shape.expects_transposed_a>
        a_;
    SliceLoader<Real, Shape.depth, Shape.columns, Shape.b_pitch(), Threads, false> b_;
    int rows_, columns_;
    long long unloaded_;
  };

  static __device__ Corner corner(unsigned index, const Problem& problem) {
    return Corner::of(index, down(problem), across(problem), 1536 / Shape.rows);
  }

  __device__ BlockTile(const Real* a, const Real* b, const Problem& problem, Corner corner,
                       DepthRange range, void* shared_memory)
      : problem_(problem),
        top_(Size{corner.row} * Shape.rows),
        left_(Size{corner.column} * Shape.columns),
        range_(range),
        a_(a + top_ * problem.a.line + range_.first * problem.a.depth),
        b_(b + left_ * problem.b.line + range_.first * problem.b.depth),
        ring_(static_cast<Real*>(shared_memory)) {}

  __device__ Size top() const { return top_; }
  __device__ Size left() const { return left_; }
  __device__ unsigned slices() const { return (range_.count + Shape.depth - 1) / Shape.depth; }
  __device__ Real* slice(unsigned stage) const { return ring_ + stage * slice_values; }

  /// The whole block calls this.
  __device__ Warp multiply() const {
    Warp warp;
    if constexpr (Shape.engine == Engine::fma) {
      for_each_slice([&](const Real* a, const Real* b) { warp.add_by_fma(a, b); });
    } else if constexpr (sizeof(Real) == sizeof(float)) {
      if (__syncthreads_or(!multiply_split(warp))) {
        warp = {};
        for_each_slice([&](const Real* a, const Real* b) { warp.add_by_fma(a, b); });
      }
    } else if constexpr (Warp::rows * Warp::runs > 8) {
      for_each_slice([&](const Real* a, const Real* b) { warp.add_by_mma(a, b); });
    } else {
      // Small tiles are for a long K, and have the registers to shorten its chain of roundings.
      for_each_slice([&](const Real* a, const Real* b) {
        Warp slice;
        slice.add_by_mma(a, b);
        warp.for_each(slice, [](Real& total, Real part) { total += part; });
      });
    }
    return warp;
  }

  /// Calls `consume(a, b)` with each slice. The whole block calls this.
  template <class Consume>
  __device__ void for_each_slice(Consume consume) const {
    Feed<threads> feed(*this);
    const auto load = [&](int stage) {
      feed.start_next(slice(stage));
      ampere::end_copy_group();
    };

#pragma unroll 1
    for (int stage = 0; stage < Shape.stages - 1; ++stage) load(stage);
    for (int stage = 0; feed.unloaded() > (1 - Shape.stages) * Shape.depth;
         stage = stage == Shape.stages - 1 ? 0 : stage + 1) {
      ampere::wait_for_copies<Shape.stages - 2>();
      __syncthreads();  // This slice has arrived for all, and all have finished with the last.
      load(stage == 0 ? Shape.stages - 1 : stage - 1);
      consume(slice(stage), slice(stage) + a_values);
    }
  }

  /// Stores those rows of the tile for which `wanted(row)` holds.
  template <class Wanted = Always>
  __device__ void store(Warp warp, const Output<Real>& output, Wanted wanted = {}) const {
    output.store(
        top_ + Warp::row(0), left_ + Warp::column(0), warp.sums,
        [](int r) {
          return int2{Warp::row_step(r / Warp::runs), r % Warp::runs * 4 * Warp::run};
        },
        [&](int r) { return wanted(Warp::row(r / Warp::runs)); });
  }

 private:
  static constexpr int threads = Shape.threads();

  static __device__ unsigned down(const Problem& problem) {
    return (problem.m + Shape.rows - 1) / Shape.rows;
  }
  static __device__ unsigned across(const Problem& problem) {
    return (problem.n + Shape.columns - 1) / Shape.columns;
  }

  /// False if this thread met what TF32 parts cannot carry: a sum that is not finite, or a value so
  /// small that its low part would be subnormal.
  __device__ bool multiply_split(Warp& warp) const {
    unsigned smallest = ~0U;
    for_each_slice([&](const float* a, const float* b) {
      smallest = min(smallest, smallest_in<Shape.rows, Shape.depth, Shape.a_pitch()>(a));
      smallest = min(smallest, smallest_in<Shape.depth, Shape.columns, Shape.b_pitch()>(b));
      warp.add_by_mma(a, b);
    });
    float zero = 0;
    warp.for_each(warp, [&](float sum, float) { zero = fmaf(sum, 0, zero); });
    return smallest > nonzero_rank(0x1p-102F) && zero == 0;
  }

  /// The least nonzero_rank() in this thread's share.
  template <int Outer, int Inner, int Pitch>
  static __device__ unsigned smallest_in(const float* slice) {
    constexpr int side = Inner / 4;
    unsigned smallest = ~0U;
#pragma unroll
    for (int row = 0; row < Outer; row += threads / side) {
      const float* at = slice + (row + threadIdx.x / side) * Pitch + threadIdx.x % side * 4;
      const auto four = *reinterpret_cast<const Run<float, 4>*>(at);
#pragma unroll
      for (const float value : four.values) smallest = min(smallest, nonzero_rank(value));
    }
    return smallest;
  }

  const Problem& problem_;
  Size top_, left_;
  DepthRange range_;
  const Real* a_;
  const Real* b_;
  Real* ring_;
};

}  // namespace ptxrt::gemm
