// A matrix in global memory, whose tiles a block copies to and from shared memory.
#pragma once

#include "common/tile_coord.hpp"
#include "common/tile_loader.cuh"
#include "gemm/epilogue.cuh"
#include "lapack_params.hpp"
#include "tile_solver.cuh"

namespace ptxrt::ops::potrf {

__device__ inline unsigned tiles_in(Size values) { return (values + tile_side - 1) / tile_side; }

template <class Real>
struct TiledMatrix {
  Real* origin;
  Size rows, columns;
  MatrixStrides strides;

  __device__ int rows_of(TileCoord coord) const { return inside(rows, coord.row); }

  /// Starts loading a tile, as one cp.async group. Values beyond the matrix are zero.
  __device__ void load(TileCoord coord, Rows<Real> to) const {
    const TileLoader<Real, tile_side, tile_side, tile_pitch, tile_threads, false, true> loader(
        origin + Size{coord.row} * tile_side * strides.row +
            Size{coord.column} * tile_side * strides.column,
        strides.row, strides.column);
    loader.load(to[0], rows_of(coord), inside(columns, coord.column));
    ampere::cp_async_commit();
  }

  /// Stores a tile, or zeros if `from` is null. The column stride must be 1.
  __device__ void store(TileCoord coord, Rows<Real> from) const {
    constexpr int vector = 16 / sizeof(Real);
    constexpr int down = tile_threads * vector / tile_side;
    using Values = Vector<Real, vector>;
    const int row = threadIdx.x / (tile_side / vector);
    const int column = threadIdx.x % (tile_side / vector) * vector;
    Values vectors[tile_side / down] = {};
#pragma unroll
    for (int r = 0; r < tile_side / down; ++r) {
      if (from != nullptr)
        vectors[r] = reinterpret_cast<const Values&>(from[row + r * down][column]);
    }
    gemm::Epilogue<Real>(origin, rows, columns, strides.row, 1, 0)
        .store(Size{coord.row} * tile_side + row, Size{coord.column} * tile_side + column, vectors,
               [](int r) {
                 return int2{r * down, 0};
               });
  }

  /// Stores a tile, or only its upper triangle, whatever the strides.
  __device__ void store_strided(TileCoord coord, Rows<Real> from, bool is_triangle) const {
    if (strides.column == 1 && !is_triangle) return store(coord, from);
    // A warp writes four runs of eight values, which in either order has no bank conflicts.
    // One of the strides is 1 or -1.
    const bool by_rows = strides.column == 1;
    const Size line_stride = by_rows ? strides.row : strides.column;
    const int step = by_rows ? 1 : static_cast<int>(strides.row);
    const int lines = by_rows ? rows_of(coord) : inside(columns, coord.column);
    const int length = by_rows ? inside(columns, coord.column) : rows_of(coord);
    const int start = threadIdx.x % 8;
    Real* const corner = origin +
                         (coord.row * strides.row + coord.column * strides.column) * tile_side +
                         start * step;
#pragma unroll 1
    for (int line = threadIdx.x / 8; line < lines; line += tile_threads / 8) {
      const int first = is_triangle && by_rows ? line : 0;
      const int end = is_triangle && !by_rows ? line + 1 : length;
      const Real* const values = by_rows ? &from[line][start] : &from[start][line];
      Real* const to = corner + line * line_stride;
#pragma unroll
      for (int at = 0; at < tile_side; at += 8) {
        if (start + at >= first && start + at < end)
          to[at * step] = values[by_rows ? at : at * tile_pitch];
      }
    }
  }

 private:
  static __device__ int inside(Size values, unsigned tile) {
    return min(values - Size{tile} * tile_side, Size{tile_side});
  }
};

/// One system of a batch.
template <class Real>
struct TrsmMatrices {
  TiledMatrix<Real> v;
  TiledMatrix<Real> b;

  __device__ TrsmMatrices(Real* all_v, Real* all_b, const TrsmParams& params, Size index)
      : v{params.v.of(all_v, index), params.order, params.order, params.v.strides},
        b{params.b.of(all_b, index), params.order, params.columns, params.b.strides} {}
};

__device__ inline void wait_for_tiles() {
  ampere::cp_async_wait<0>();
  __syncthreads();
}

}  // namespace ptxrt::ops::potrf
