// TRSM of a slab of 64 columns that fits in one block's shared memory. The block keeps every tile
// of X there, so it waits for no other block, and it loads each tile of V while it uses the one
// before.
#pragma once

#include "tile_update.cuh"

namespace ptxrt::ops::potrf {

/// Solves Vᵀ X = B in place. The whole block calls each member function.
template <class Real, Math Method>
class SlabSolver {
 public:
  /// The shared memory has slab_shared_bytes().
  __device__ SlabSolver(const TiledMatrix<Real>& v, const TiledMatrix<Real>& b, unsigned slab,
                        unsigned char* shared_memory)
      : v_(v), b_(b), slab_(slab), rows_(reinterpret_cast<Rows<Real>>(shared_memory)) {}

  __device__ void solve(bool unit_diagonal) const {
    TileCoord next{0, 0};
    load(next, 0);
    for (unsigned step = 0; next.column < tiles_in(v_.rows); ++step) {
      const auto [k, row] = next;
      next = k == row ? TileCoord{0, row + 1} : TileCoord{k + 1, row};
      wait_for_tiles();
      if (next.column < tiles_in(v_.rows)) load(next, step + 1);
      if (k != row) {
        update(x_tile(row), v_tile(step), x_tile(k));
      } else {
        substitute(x_tile(row), v_tile(step), unit_diagonal);
        b_.store_strided({row, slab_}, x_tile(row), false);
      }
    }
  }

 private:
  static constexpr gemm::TileShape shape = tile_update_shape(Method, data_type_of<Real>);
  static_assert(shape.a_pitch() == tile_pitch && shape.b_pitch() == tile_pitch);

  __device__ Rows<Real> v_tile(unsigned step) const {
    return rows_ + step % slab_stages * tile_side;
  }
  __device__ Rows<Real> x_tile(unsigned row) const {
    return rows_ + (slab_stages + row) * tile_side;
  }

  /// Starts loading a tile of V. The first of a column also brings the tile of B that it updates.
  __device__ void load(TileCoord coord, unsigned step) const {
    v_.load(coord, v_tile(step));
    if (coord.row == 0) b_.load({coord.column, slab_}, x_tile(coord.column));
  }

  /// tile -= Vᵀ X.
  static __device__ void update(Rows<Real> tile, Rows<Real> v, Rows<Real> x) {
    gemm::WarpTile<Real, shape> warp;
#pragma unroll 2
    for (int k = 0; k < tile_side; k += shape.tile_k) warp.add(v[k], x[k]);
    subtract_sums(warp, tile);
  }

  /// Solves with a diagonal tile. A thread has a whole column, so the chain of substitutions passes
  /// through no barrier. It takes the column in parts, which keeps the code in the instruction
  /// cache.
  static __device__ void substitute(Rows<Real> tile, Rows<Real> v, bool unit_diagonal) {
    constexpr int part_rows = 16;
    struct alignas(16) Factors {  // A Vector would claim more alignment than a row has.
      Real values[part_rows];
    };
    const unsigned own = threadIdx.x;
    invert_diagonal(v, unit_diagonal);
    __syncthreads();
#pragma unroll 1
    for (int top = 0; top < tile_side && own < tile_side; top += part_rows) {
      Real part[part_rows];
#pragma unroll
      for (int i = 0; i < part_rows; ++i) part[i] = tile[top + i][own];
#pragma unroll 1
      for (int first = 0; first < top; first += 8) {
#pragma unroll
        for (int k = 0; k < 8; ++k) {
          const Real x = tile[first + k][own];
          const Factors factors = reinterpret_cast<const Factors&>(v[first + k][top]);
#pragma unroll
          for (int i = 0; i < part_rows; ++i) part[i] = fma(-factors.values[i], x, part[i]);
        }
      }
#pragma unroll
      for (int k = 0; k < part_rows; ++k) {
        const Factors factors = reinterpret_cast<const Factors&>(v[top + k][top]);
        part[k] *= factors.values[k];
#pragma unroll
        for (int i = k + 1; i < part_rows; ++i) part[i] = fma(-factors.values[i], part[k], part[i]);
      }
#pragma unroll
      for (int i = 0; i < part_rows; ++i) tile[top + i][own] = part[i];
    }
    __syncthreads();
  }

  const TiledMatrix<Real>& v_;
  const TiledMatrix<Real>& b_;
  unsigned slab_;
  Rows<Real> rows_;
};

}  // namespace ptxrt::ops::potrf
