// The trailing update on Hopper (SYRK): with P a panel's rows of U, it subtracts PᵀP from the upper
// triangle of the trailing matrix. It uses the warp-specialised mainloops of GEMM.
#pragma once

#include "gemm/warp_specialized.cuh"
#include "progress.cuh"
#include "split_tile_update.cuh"
#include "syrk_mainloop.cuh"

namespace ptxrt::ops::potrf {

/// The trailing matrix below `panel`, whose first rows are the panel `next`.
template <class Real, Math Method>
struct Trailing {
  Real* origin;  ///< The first diagonal element of `panel`.
  const Panel& panel;
  const Panel& next;
  gemm::Epilogue<Real> epilogue{
      origin + k() * (panel.pitch + 1), next.order, next.order, panel.pitch, -1, 1};

  __device__ unsigned k() const { return panel.tile_rows * tile_side; }
  __device__ Triangle triangle() const {
    return {static_cast<unsigned>((next.order + syrk_tile_side - 1) / syrk_tile_side),
            syrk_tile_width(Method)};
  }

  /// The position of the tile with this index. Tiles are numbered column by column within groups of
  /// eight rows, so those in flight share L2, and the next panel's come first.
  __device__ TileCoord tile(unsigned index) const {
    constexpr unsigned group_rows = 8;
    const Triangle all = triangle();
    unsigned top = 0;
    while (top + group_rows < all.side && index >= all.tiles_above(top + group_rows))
      top += group_rows;
    index -= all.tiles_above(top);
    const unsigned height = min(group_rows, all.side - top);
    unsigned left = 0;
    for (; left + all.width < height && index >= left + all.width; left += all.width)
      index -= left + all.width;
    return {top + index % height, top + left + index / height * all.width};
  }

  /// Tells the next panel's launch that this warp has stored its share of a tile in `row`.
  __device__ void signal(unsigned row) const {
    if (row * syrk_tile_side >= next.tile_rows * tile_side) return;
    __syncwarp();
    if (threadIdx.x % 32 == 0) increment_release(next.progress.updated + row);
  }
};

/// The `Work` of a split::Mainloop, for FP32.
struct SplitTrailing : Trailing<float, Math::split> {
  static constexpr unsigned subtiles = syrk_tile_width(Math::split);
  unsigned chunks = panel.tile_rows;

  __device__ const unsigned char* packed_a() const {
    return panel.packed + Size{k() / syrk_tile_side} * chunks * split::packed_tile_bytes;
  }
  __device__ const unsigned char* packed_b() const { return packed_a(); }
  __device__ unsigned tiles() const { return triangle().tiles(); }

  __device__ void finish(TileCoord coord, const hopper::Accumulator& total,
                         const hopper::Accumulator& last) const {
    if (coord.column < coord.row || coord.column >= triangle().side) return;
    const unsigned top = coord.row * syrk_tile_side + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    const unsigned left = coord.column * syrk_tile_side + threadIdx.x % 4 * 2;
    const float rows[] = {unscaling(next.exponents[top]), unscaling(next.exponents[top + 8])};
    Vector<float, 2> pairs[32];
#pragma unroll
    for (unsigned i = 0; i < 64; ++i) {
      const float column = unscaling(next.exponents[left + i / 4 * 8 + i % 2]);
      pairs[i / 2].values[i % 2] = (total[i] + last[i]) * rows[i / 2 % 2] * column;
    }
    epilogue.store(top, left, pairs, [](int r) { return int2{r % 2 * 8, r / 2 * 8}; });
    signal(coord.row);
  }
};

__device__ inline void syrk(float* origin, const Panel& panel, const Panel& next, void* stages) {
  split::Mainloop<const SplitTrailing>{SplitTrailing{{origin, panel, next}}}.run(stages);
}

__device__ inline void syrk(double* origin, const Panel& panel, const Panel& next, void* stages) {
  using Tile = gemm::BlockTile<double, syrk_shape>;
  const Trailing<double, Math::mma> trailing{origin, panel, next};
  const double* u = origin + trailing.k();
  const gemm::GemmParams params{
      .m = next.order, .n = next.order, .a = {1, panel.pitch}, .b = {1, panel.pitch}};
  const auto for_each_tile = [&](auto visit) {
    for (unsigned i = blockIdx.x; i < trailing.triangle().tiles(); i += gridDim.x) {
      const TileCoord coord = trailing.tile(i);
      visit(Tile(u, u, params, coord, {0, trailing.k()}, stages), coord.row);
      if (threadIdx.x >= syrk_shape.threads()) {  // The producer is some stages ahead.
        trailing.epilogue.prefetch<syrk_tile_side, syrk_tile_side, gemm::producer_threads>(
            coord.row * syrk_tile_side, coord.column * syrk_tile_side);
      }
    }
  };
  gemm::run_warp_specialized<double, syrk_shape>(
      stages, for_each_tile, [&](const Tile& tile, const Tile::Warp& sums, unsigned row) {
        tile.store(sums, trailing.epilogue);
        trailing.signal(row);
      });
}

}  // namespace ptxrt::ops::potrf
