// The trailing update on Hopper: a band's rows of U, transposed and times themselves, are
// subtracted from the upper triangle of all that is below the band. The products are matmul's.
#pragma once

#include "../matmul/fed_tiles.cuh"
#include "progress.cuh"
#include "split_sums.cuh"

namespace ptxrt::potrf {

/// What is below `band` and right of its diagonal part, whose first rows are the band `next`.
template <class Real, Engine By>
struct Trailing {
  Real* corner;  ///< The band's.
  const Band& band;
  const Band& next;
  gemm::Output<Real> output{
      corner + depth() * (band.pitch + 1), next.order, next.order, band.pitch, -1, 1};

  __device__ unsigned depth() const { return band.tile_rows * tile_side; }
  __device__ Triangle triangle() const {
    return {static_cast<unsigned>((next.order + square_side - 1) / square_side), run_width(By)};
  }

  /// In squares. Runs are numbered down eight rows at a time: those in flight then share L2, and
  /// the next band's come first.
  __device__ gemm::Corner tile(unsigned index) const {
    constexpr unsigned stack = 8;
    const Triangle all = triangle();
    unsigned top = 0;
    while (top + stack < all.side && index >= all.runs_above(top + stack)) top += stack;
    index -= all.runs_above(top);
    const unsigned height = min(stack, all.side - top);
    unsigned left = 0;
    for (; left + all.width < height && index >= left + all.width; left += all.width)
      index -= left + all.width;
    return {top + index % height, top + left + index / height * all.width};
  }

  /// Each warp calls this once it has stored its share of a square.
  __device__ void announce(unsigned row) const {
    if (row * square_side >= next.tile_rows * tile_side) return;
    __syncwarp();
    if (threadIdx.x % 32 == 0) count_one(next.progress.updated + row);
  }
};

/// The work of a split::Product.
struct SplitTrailing : Trailing<float, Engine::split> {
  static constexpr unsigned panels = run_width(Engine::split);
  unsigned chunks = band.tile_rows;

  __device__ const unsigned char* a_panels() const {
    return band.panels + Size{depth() / square_side} * chunks * split::panel_bytes;
  }
  __device__ const unsigned char* b_panels() const { return a_panels(); }
  __device__ unsigned tiles() const { return triangle().runs(); }

  __device__ void finish(gemm::Corner square, const hopper::Fragment& total,
                         const hopper::Fragment& last) const {
    if (square.column < square.row || square.column >= triangle().side) return;
    const unsigned top = square.row * square_side + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    const unsigned left = square.column * square_side + threadIdx.x % 4 * 2;
    const float rows[] = {unscaling(next.exponents[top]), unscaling(next.exponents[top + 8])};
    gemm::Run<float, 2> pairs[32];
#pragma unroll
    for (unsigned i = 0; i < 64; ++i) {
      const float column = unscaling(next.exponents[left + i / 4 * 8 + i % 2]);
      pairs[i / 2].values[i % 2] = (total[i] + last[i]) * rows[i / 2 % 2] * column;
    }
    output.store(top, left, pairs, [](int r) { return int2{r % 2 * 8, r / 2 * 8}; });
    announce(square.row);
  }
};

__device__ inline void update(float* corner, const Band& band, const Band& next, void* ring) {
  split::Product<const SplitTrailing>{SplitTrailing{{corner, band, next}}}.run(ring);
}

__device__ inline void update(double* corner, const Band& band, const Band& next, void* ring) {
  using Tile = gemm::BlockTile<double, update_shape>;
  const Trailing<double, Engine::mma> trailing{corner, band, next};
  const double* u = corner + trailing.depth();
  const gemm::Problem problem{
      .m = next.order, .n = next.order, .a = {1, band.pitch}, .b = {1, band.pitch}};
  const auto for_each_tile = [&](auto visit) {
    for (unsigned i = blockIdx.x; i < trailing.triangle().runs(); i += gridDim.x) {
      const gemm::Corner square = trailing.tile(i);
      visit(Tile(u, u, problem, square, {0, trailing.depth()}, ring), square.row);
      if (threadIdx.x >= update_shape.threads()) {  // The feeding threads are some slices ahead.
        trailing.output.prefetch<square_side, square_side, gemm::feeding_threads>(
            square.row * square_side, square.column * square_side);
      }
    }
  };
  gemm::multiply_fed_tiles<double, update_shape>(
      ring, for_each_tile, [&](const Tile& tile, const Tile::Warp& sums, unsigned row) {
        tile.store(sums, trailing.output);
        trailing.announce(row);
      });
}

}  // namespace ptxrt::potrf
