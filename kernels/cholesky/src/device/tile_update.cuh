// The left-looking update of tile (i, j): subtracts the sum over k of U(k, i)ᵀ X(k, j), with the
// FMA or MMA mainloop of GEMM.
//
// One long chain of additions would lose most where the terms are large, and subtracting many short
// chains would lose most where the tile is large. So each chain is one tile longer than the last,
// which keeps both their length and their number near the square root of the whole. The first is
// short, because in a smooth matrix its terms cancel most of the tile. The order does not depend on
// when tiles become ready, so results repeat exactly.
#pragma once

#include "gemm/block_tile.cuh"
#include "tiled_matrix.cuh"

namespace ptxrt::ops::potrf {

/// Subtracts a gemm::WarpTile from its place in a tile.
template <class Warp, class Real>
__device__ inline void subtract_sums(const Warp& warp, Rows<Real> tile) {
#pragma unroll
  for (int r = 0; r < Warp::rows * Warp::vectors; ++r) {
    auto& vector = reinterpret_cast<typename Warp::Values&>(
        tile[Warp::row(r / Warp::vectors)][Warp::column(r % Warp::vectors)]);
    auto rest = vector;
#pragma unroll
    for (int e = 0; e < Warp::vector; ++e) rest.values[e] -= warp.sums[r].values[e];
    vector = rest;
  }
}

template <class Real, Math Method>
class TileUpdate {
 public:
  __device__ TileUpdate(const TiledMatrix<Real>& u, const TiledMatrix<Real>& x, TileCoord coord,
                        void* stages, Rows<Real> tile)
      : u_(u), x_(x), coord_(coord), stages_(stages), tile_(tile) {}

  /// Accumulates the terms of the tile rows from `first` up to `end`.
  __device__ void add(unsigned first, unsigned end) {
    const gemm::GemmParams params{.m = x_.rows,
                                  .n = x_.columns,
                                  .a = {u_.strides.column, u_.strides.row},
                                  .b = {x_.strides.column, x_.strides.row}};
    const gemm::KRange range{Size{first} * tile_side, Size{end - first} * tile_side};
    Tile(u_.origin, x_.origin, params, coord_, range, stages_)
        .for_each_k_tile([&](const Real* a, const Real* b) {
          if (terms_ == chain_) {
            subtract();
            warp_ = {};
            terms_ = 0;
            chain_ += tile_side;
          }
          warp_.add(a, b);
          terms_ += shape.tile_k;
        });
  }

  /// Subtracts the current chain from the tile.
  __device__ void subtract() const { subtract_sums(warp_, tile_); }

 private:
  static constexpr gemm::TileShape shape = tile_update_shape(Method, data_type_of<Real>);
  using Tile = gemm::BlockTile<Real, shape>;
  using Warp = typename Tile::Warp;
  static constexpr unsigned first_chain = 16;
  static_assert(first_chain % shape.tile_k == 0);

  const TiledMatrix<Real>& u_;
  const TiledMatrix<Real>& x_;
  TileCoord coord_;
  void* stages_;
  Rows<Real> tile_;
  Warp warp_;
  unsigned terms_ = 0;
  unsigned chain_ = first_chain;
};

}  // namespace ptxrt::ops::potrf
