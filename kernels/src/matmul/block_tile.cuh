// One tile of C, computed by a block: slices of A and B pass through a ring in shared memory, a few
// ahead of the one that is being multiplied.
#pragma once

#include "slice.cuh"
#include "warp_tile.cuh"

namespace ptxrt::gemm {

/// A tile's place, in tiles. They are numbered down bands of `band` rows, so that those in flight
/// form a square and share L2.
struct Corner {
  unsigned row, column;

  static __device__ Corner of(unsigned index, unsigned tiles_down, unsigned tiles_across, unsigned band) {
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

  __device__ BlockTile(const Real* a, const Real* b, const Problem& problem, Corner corner, void* shared_memory)
      : problem_(problem),
        top_(Size{corner.row} * Shape.rows),
        left_(Size{corner.column} * Shape.columns),
        range_(problem.k, Shape.depth),
        a_(a + top_ * problem.a.line + range_.first * problem.a.depth),
        b_(b + left_ * problem.b.line + range_.first * problem.b.depth),
        ring_(static_cast<Real*>(shared_memory)) {}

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

  /// Stores those rows of the tile for which `wanted(row)` holds.
  template <class Wanted>
  __device__ void store(const Warp& warp, const Output<Real>& output, Wanted wanted) const {
    constexpr int apart = 4 * Warp::run;
    output.template with_window<Warp::run>(top_ + Warp::row(0), left_ + Warp::column(0), 8 * Warp::rows - 7, (Warp::runs - 1) * apart + Warp::run, [&](auto store) {
#pragma unroll
      for (int i = 0; i < Warp::rows; ++i) {
        if (!wanted(Warp::row(i))) continue;
#pragma unroll
        for (int j = 0; j < Warp::runs; ++j) store(8 * i, j * apart, warp.sums[i][j]);
      }
    });
  }

private:
  static constexpr int threads = Shape.threads();
  static constexpr int a_values = Shape.rows * Shape.a_pitch();
  static constexpr int slice_values = a_values + Shape.depth * Shape.b_pitch();

  template <class Consume>
  __device__ void for_each_slice(Consume consume) const {
    SliceLoader<Real, Shape.rows, Shape.depth, Shape.a_pitch(), threads> a(a_, problem_.a.line, problem_.a.depth);
    SliceLoader<Real, Shape.depth, Shape.columns, Shape.b_pitch(), threads> b(b_, problem_.b.depth, problem_.b.line);
    const int rows = min(problem_.m - top_, Size(Shape.rows));
    const int columns = min(problem_.n - left_, Size(Shape.columns));
    long long unloaded = range_.count;
    const auto load = [&](int stage) {
      if (unloaded > 0) {
        const int depth = min(unloaded, static_cast<long long>(Shape.depth));
        a.load(ring_ + stage * slice_values, rows, depth);
        b.load(ring_ + stage * slice_values + a_values, depth, columns);
        a.advance(Shape.depth * problem_.a.depth);
        b.advance(Shape.depth * problem_.b.depth);
      }
      unloaded -= Shape.depth;
      ampere::end_copy_group();
    };

#pragma unroll 1
    for (int stage = 0; stage < Shape.stages - 1; ++stage) load(stage);
    for (int stage = 0; unloaded > (1 - Shape.stages) * Shape.depth; stage = stage == Shape.stages - 1 ? 0 : stage + 1) {
      ampere::wait_for_copies<Shape.stages - 2>();
      __syncthreads();  // This slice has arrived for all, and all have finished with the last.
      load(stage == 0 ? Shape.stages - 1 : stage - 1);
      consume(ring_ + stage * slice_values, ring_ + stage * slice_values + a_values);
    }
  }

  /// False if this thread met what TF32 parts cannot carry: a sum that is not finite, or a value so
  /// small that its low part would be subnormal.
  __device__ bool multiply_split(Warp& warp) const {
    constexpr unsigned smallest_carried = (127 - 102) << 24;  // 2^-102, without its sign bit
    unsigned smallest = ~0U;
    for_each_slice([&](const float* a, const float* b) {
      smallest = min(smallest, smallest_in<Shape.rows, Shape.depth, Shape.a_pitch()>(a));
      smallest = min(smallest, smallest_in<Shape.depth, Shape.columns, Shape.b_pitch()>(b));
      warp.add_by_mma(a, b);
    });
    float zero = 0;
    warp.for_each(warp, [&](float sum, float) { zero = fmaf(sum, 0, zero); });
    return smallest >= smallest_carried && zero == 0;
  }

  /// Of this thread's share, as bits with the sign shifted out, less one so that zero is largest.
  template <int Outer, int Inner, int Pitch>
  static __device__ unsigned smallest_in(const float* slice) {
    constexpr int side = Inner / 4;
    unsigned smallest = ~0U;
#pragma unroll
    for (int row = 0; row < Outer; row += threads / side) {
      const float* at = slice + (row + threadIdx.x / side) * Pitch + threadIdx.x % side * 4;
      const auto four = *reinterpret_cast<const Run<unsigned, 4>*>(at);
#pragma unroll
      for (const unsigned bits : four.values) smallest = min(smallest, 2 * bits - 1);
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
