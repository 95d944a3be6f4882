// The mainloop for one block's tile of C. K-tiles of A and B pass through a multistage cp.async
// pipeline in shared memory, which loads a few of them ahead of the one that is being multiplied.
#pragma once

#include "common/tile_coord.hpp"
#include "gemm/epilogue.cuh"
#include "gemm/k_range.cuh"
#include "gemm/magnitude.cuh"
#include "gemm/operand_loader.cuh"
#include "gemm/warp_tile.cuh"

namespace ptxrt::ops::gemm {

template <class Real, TileShape Shape>
class BlockTile {
 public:
  using Warp = WarpTile<Real, Shape>;

  static constexpr int a_values = Shape.a_values();
  static constexpr int stage_values = Shape.stage_bytes() / sizeof(Real);

  /// Loads the block's K-tiles into shared memory, one after another. A group of `Threads` threads
  /// shares the work.
  template <int Threads>
  class Producer {
   public:
    __device__ explicit Producer(const BlockTile& tile)
        : a_(tile.a_, tile.params_.a, min(tile.params_.m - tile.top_, Size(Shape.rows))),
          b_(tile.b_, tile.params_.b, min(tile.params_.n - tile.left_, Size(Shape.columns))),
          k_left_(tile.range_.count) {}

    /// The values of K that are still to be loaded. It goes negative while the pipeline drains.
    __device__ long long k_left() const { return k_left_; }

    __device__ void load_next(Real* to) {
      if (k_left_ > 0) {
        const int k_count = min(k_left_, static_cast<long long>(Shape.tile_k));
        a_.load_next(to, k_count);
        b_.load_next(to + a_values, k_count);
      }
      k_left_ -= Shape.tile_k;
    }

   private:
    OperandLoader<Real, Shape, true, Threads> a_;
    OperandLoader<Real, Shape, false, Threads> b_;
    long long k_left_;
  };

  __device__ BlockTile(const Real* a, const Real* b, const GemmParams& params, TileCoord coord,
                       KRange range, void* shared_memory)
      : params_(params),
        top_(Size{coord.row} * Shape.rows),
        left_(Size{coord.column} * Shape.columns),
        range_(range),
        a_(a + top_ * params.a.mn + range_.first * params.a.k),
        b_(b + left_ * params.b.mn + range_.first * params.b.k),
        stages_(static_cast<Real*>(shared_memory)) {}

  __device__ Size top() const { return top_; }
  __device__ Size left() const { return left_; }
  __device__ unsigned k_tiles() const { return (range_.count + Shape.tile_k - 1) / Shape.tile_k; }
  __device__ Real* stage_memory(unsigned stage) const { return stages_ + stage * stage_values; }

  /// Runs the mainloop, and returns this thread's accumulators. The whole block calls this.
  __device__ Warp multiply() const {
    Warp warp;
    if constexpr (Shape.uses_fma()) {
      for_each_k_tile([&](const Real* a, const Real* b) { warp.add_by_fma(a, b); });
    } else if constexpr (sizeof(Real) == sizeof(float)) {
      if (__syncthreads_or(!multiply_tf32(warp))) {
        warp = {};
        for_each_k_tile([&](const Real* a, const Real* b) { warp.add_by_fma(a, b); });
      }
    } else if constexpr (Warp::rows * Warp::vectors > 8) {
      for_each_k_tile([&](const Real* a, const Real* b) { warp.add_by_mma(a, b); });
    } else {
      // Small tiles are chosen for a long K, and have spare registers. Summing each K-tile
      // separately shortens the chain of roundings.
      for_each_k_tile([&](const Real* a, const Real* b) {
        Warp partial;
        partial.add_by_mma(a, b);
        warp.for_each(partial, [](Real& total, Real addend) { total += addend; });
      });
    }
    return warp;
  }

  /// Calls `consume(a, b)` with each K-tile in shared memory. The whole block calls this.
  template <class Consume>
  __device__ void for_each_k_tile(Consume consume) const {
    Producer<threads> producer(*this);
    const auto load = [&](int stage) {
      producer.load_next(stage_memory(stage));
      ampere::cp_async_commit();
    };

#pragma unroll 1
    for (int stage = 0; stage < Shape.stages - 1; ++stage) load(stage);
    for (int stage = 0; producer.k_left() > (1 - Shape.stages) * Shape.tile_k;
         stage = stage == Shape.stages - 1 ? 0 : stage + 1) {
      ampere::cp_async_wait<Shape.stages - 2>();
      __syncthreads();  // This stage is full, and every thread has read the previous one.
      load(stage == 0 ? Shape.stages - 1 : stage - 1);
      consume(stage_memory(stage), stage_memory(stage) + a_values);
    }
  }

  /// Runs the epilogue on the rows of the tile for which `wanted(row)` holds.
  template <class Wanted = Always>
  __device__ void store(Warp warp, const Epilogue<Real>& epilogue, Wanted wanted = {}) const {
    epilogue.store(
        top_ + Warp::row(0), left_ + Warp::column(0), warp.sums,
        [](int r) {
          return int2{Warp::row_step(r / Warp::vectors), r % Warp::vectors * 4 * Warp::vector};
        },
        [&](int r) { return wanted(Warp::row(r / Warp::vectors)); });
  }

  /// Like store(), for a C whose rows are not aligned to vectors. Single values from a warp's
  /// layout would fill only part of each sector, so the tile passes through the stages, and
  /// adjacent threads store adjacent values. The whole block calls this.
  __device__ void store_by_rows(const Warp& warp, const Epilogue<Real>& epilogue) const {
    constexpr int pitch = Shape.columns + Warp::vector;
    static_assert(Shape.rows * pitch <= Shape.stages * stage_values);
    __syncthreads();
#pragma unroll
    for (int r = 0; r < Warp::rows * Warp::vectors; ++r) {
      const int at = Warp::row(r / Warp::vectors) * pitch + Warp::column(r % Warp::vectors);
      reinterpret_cast<typename Warp::Values&>(stages_[at]) = warp.sums[r];
    }
    __syncthreads();

    constexpr int step = 8;  // A thread stores every eighth value of a column at a time.
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < step * Shape.columns; i += threads) {
      const unsigned row = i / Shape.columns;
      const unsigned column = i % Shape.columns;
      Vector<Real, 1> sums[Shape.rows / step];
#pragma unroll
      for (int r = 0; r < Shape.rows / step; ++r)
        sums[r] = {stages_[(row + step * r) * pitch + column]};
      epilogue.store(top_ + row, left_ + column, sums, [](int r) { return int2{step * r, 0}; });
    }
  }

 private:
  static constexpr int threads = Shape.threads();

  /// The 3xTF32 mainloop. It returns false if this thread met what TF32 cannot carry: a sum that is
  /// not finite, or a value so small that its low part would be subnormal.
  __device__ bool multiply_tf32(Warp& warp) const {
    unsigned smallest = ~0U;
    for_each_k_tile([&](const float* a, const float* b) {
      smallest = min(smallest, smallest_in<Shape.rows, Shape.tile_k, Shape.a_pitch()>(a));
      smallest = min(smallest, smallest_in<Shape.tile_k, Shape.columns, Shape.b_pitch()>(b));
      warp.add_by_mma(a, b);
    });
    float zero = 0;
    warp.for_each(warp, [&](float sum, float) { zero = fmaf(sum, 0, zero); });
    return smallest > nonzero_rank(0x1p-102F) && zero == 0;
  }

  /// The least nonzero_rank() in this thread's share of a tile in shared memory.
  template <int Outer, int Inner, int Pitch>
  static __device__ unsigned smallest_in(const float* tile) {
    constexpr int row_threads = Inner / 4;
    unsigned smallest = ~0U;
#pragma unroll
    for (int row = 0; row < Outer; row += threads / row_threads) {
      const float* at =
          tile + (row + threadIdx.x / row_threads) * Pitch + threadIdx.x % row_threads * 4;
      const auto four = *reinterpret_cast<const Vector<float, 4>*>(at);
#pragma unroll
      for (const float value : four.values) smallest = min(smallest, nonzero_rank(value));
    }
    return smallest;
  }

  const GemmParams& params_;
  Size top_, left_;
  KRange range_;
  const Real* a_;
  const Real* b_;
  Real* stages_;
};

}  // namespace ptxrt::ops::gemm
