// What the tiles above a tile take from it: the sum over k of U(k, i)ᵀ X(k, j), by the fma or the
// mma of matmul.
//
// One long chain of additions would lose most where the terms are large, and subtracting many short
// ones would lose most where the tile is. So the chains are one tile long, then two, then three,
// which keeps both their length and their number near the root of the whole. How the tiles arrive
// makes no difference, so results repeat exactly.
#pragma once

#include "../matmul/block_tile.cuh"
#include "tiles.cuh"

namespace ptxrt::potrf {

template <class Real, Engine By>
class Sums {
 public:
  __device__ Sums(const Tiles<Real>& u, const Tiles<Real>& x, Place place, void* ring,
                  Rows<Real> tile)
      : u_(u), x_(x), place_(place), ring_(ring), tile_(tile) {}

  /// Adds the terms from `first` up to `end`.
  __device__ void add(unsigned first, unsigned end) {
    const gemm::Problem problem{.m = x_.rows,
                                .n = x_.columns,
                                .a = {u_.steps.column, u_.steps.row},
                                .b = {x_.steps.column, x_.steps.row}};
    const gemm::DepthRange range{Size{first} * tile_side, Size{end - first} * tile_side};
    Tile(u_.origin, x_.origin, problem, {place_.row, place_.column}, range, ring_)
        .for_each_slice([&](const Real* a, const Real* b) {
          if (terms_ == chain_) {
            subtract();
            warp_ = {};
            terms_ = 0;
            chain_ += tile_side;
          }
          warp_.add(a, b);
          terms_ += shape.depth;
        });
  }

  /// Takes the present chain from the tile.
  __device__ void subtract() const {
#pragma unroll
    for (int r = 0; r < Warp::rows * Warp::runs; ++r) {
      auto& run = reinterpret_cast<typename Warp::Values&>(
          tile_[Warp::row(r / Warp::runs)][Warp::column(r % Warp::runs)]);
      auto rest = run;
#pragma unroll
      for (int e = 0; e < Warp::run; ++e) rest.values[e] -= warp_.sums[r].values[e];
      run = rest;
    }
  }

 private:
  static constexpr gemm::TileShape shape = sum_shape(By, sizeof(Real));
  using Tile = gemm::BlockTile<Real, shape>;
  using Warp = typename Tile::Warp;

  const Tiles<Real>& u_;
  const Tiles<Real>& x_;
  Place place_;
  void* ring_;
  Rows<Real> tile_;
  Warp warp_;
  unsigned terms_ = 0;
  unsigned chain_ = tile_side;
};

}  // namespace ptxrt::potrf
