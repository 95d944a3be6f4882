// A matrix in global memory, as tiles that a block moves to and from shared memory.
#pragma once

#include "../matmul/slice.cuh"
#include "eliminate.cuh"

namespace ptxrt::potrf {

/// Of a tile, in tiles.
struct Place {
  unsigned row, column;
};

__device__ inline unsigned tiles_in(Size values) { return (values + tile_side - 1) / tile_side; }

template <class Real>
struct Tiles {
  Real* origin;
  Size rows, columns;
  Steps steps;

  __device__ int rows_of(Place place) const { return inside(rows, place.row); }

  /// Starts a group of copies. Beyond the matrix they bring zeros.
  __device__ void load(Place place, Rows<Real> to) const {
    const gemm::SliceLoader<Real, tile_side, tile_side, tile_pitch, tile_threads, false> loader(
        origin + Size{place.row} * tile_side * steps.row +
            Size{place.column} * tile_side * steps.column,
        steps.row, steps.column);
    loader.load(to[0], rows_of(place), inside(columns, place.column));
    ampere::end_copy_group();
  }

  /// Stores zeros where `from` is null. Columns must be neighbours.
  __device__ void store(Place place, Rows<Real> from) const {
    constexpr int run = 16 / sizeof(Real);
    constexpr int down = tile_threads * run / tile_side;
    using Run = gemm::Run<Real, run>;
    const int row = threadIdx.x / (tile_side / run);
    const int column = threadIdx.x % (tile_side / run) * run;
    Run runs[tile_side / down] = {};
#pragma unroll
    for (int r = 0; r < tile_side / down; ++r) {
      if (from != nullptr) runs[r] = reinterpret_cast<const Run&>(from[row + r * down][column]);
    }
    gemm::Output<Real>(origin, rows, columns, steps.row, 1, 0)
        .store(Size{place.row} * tile_side + row, Size{place.column} * tile_side + column, runs,
               [](int r) {
                 return int2{r * down, 0};
               });
  }

 private:
  static __device__ int inside(Size values, unsigned tile) {
    return min(values - Size{tile} * tile_side, Size{tile_side});
  }
};

__device__ inline void wait_for_tiles() {
  ampere::wait_for_copies<0>();
  __syncthreads();
}

}  // namespace ptxrt::potrf
