// The last step for a tile: POTRF if it lies on the diagonal, and otherwise TRSM with the diagonal
// tile's factor. Only single pivots are inverted, so both are as stable as the unblocked
// algorithms.
//
// The tile stays in registers, where a thread has four columns of one row of each strip. For each
// strip in turn, a thread substitutes in one of its columns, and then all threads subtract the
// strip's products from the strips below. In POTRF each substituting thread first factors the
// strip's diagonal block redundantly, which is quicker than passing pivots between threads.
#pragma once

#include "diagonal_block.cuh"
#include "handoff.cuh"

namespace ptxrt::ops::potrf {

/// The shared memory in which a tile is accumulated, and into which TRSM then loads the diagonal
/// tile.
template <class Real>
__device__ inline Rows<Real> staging(SharedStorage<Real>& shared) {
  return shared.rows + strip_rows;
}

/// Replaces a tile's diagonal by the reciprocals that substitution multiplies by.
template <class Real>
__device__ inline void invert_diagonal(Rows<Real> tile, bool unit_diagonal) {
  if (threadIdx.x < tile_side) {
    Real& diagonal = tile[threadIdx.x][threadIdx.x];
    diagonal = unit_diagonal ? 1 : 1 / diagonal;
  }
}

/// The whole block calls each member function. The result is in SharedStorage::rows.
template <class Real>
class TileSolver {
 public:
  /// Takes the tile from staging().
  __device__ explicit TileSolver(SharedStorage<Real>& shared) : shared_(shared) {
#pragma unroll
    for (int s = 0; s < strips; ++s) own_[s] = mine(staging(shared) + s * strip_rows);
  }

  /// POTRF of the upper triangle. `send` takes the thread's share of each finished strip.
  template <class Send>
  __device__ void factor(int rows, Send send) {
    for_each_strip(rows, shared_.rows, [&](int top) {
      __syncthreads();
      if (threadIdx.x < tile_side) {
        const DiagonalBlock<Real> block(shared_.strip, top);
        block.is_tiny() ? factor_column<true>(block, top) : factor_column<false>(block, top);
      }
      __syncthreads();
      send(mine(shared_.rows + top));
    });
    __syncthreads();
    const int column = threadIdx.x % tile_side;
#pragma unroll 8
    for (int row = threadIdx.x / tile_side; row < tile_side; row += tile_threads / tile_side) {
      if (column < row) shared_.rows[row][column] = 0;
    }
    if (threadIdx.x < rows) shared_.rows[column][column] = shared_.roots[column];
    __syncthreads();
  }

  /// TRSM: solves Uᵀ X = the tile, as U's strips arrive from another block's factor().
  __device__ void solve(Handoff<Real> handoff) {
    handoff.prefetch();
    for_each_strip(tile_side, staging(shared_), [&](int top) {
      mine(staging(shared_) + top) = handoff.receive();
      if (top + strip_rows < tile_side) handoff.prefetch();
      solve_strip(top);
    });
  }

  /// TRSM with a U of `rows` rows that is in staging().
  __device__ void solve(int rows, bool unit_diagonal) {
    invert_diagonal(staging(shared_), unit_diagonal);
    for_each_strip(rows, staging(shared_), [&](int top) { solve_strip(top); });
  }

 private:
  static constexpr int strips = tile_side / strip_rows;

  static __device__ int row() { return threadIdx.x % 32 / 4; }
  static __device__ Four<Real>& my_columns(Real* values) {
    return reinterpret_cast<Four<Real>&>(values[threadIdx.x / 32 * 16 + threadIdx.x % 4 * 4]);
  }
  static __device__ Four<Real>& mine(Rows<Real> strip) { return my_columns(strip[row()]); }

  /// `finish(top)` turns SharedStorage::strip into those rows of the result. For TRSM it also
  /// provides those rows of `u`.
  template <class Finish>
  __device__ void for_each_strip(int rows, Rows<Real> u, Finish finish) {
#pragma unroll 1
    for (int top = 0;; top += strip_rows) {
      mine(shared_.strip) = own_[0];
      finish(top);
      if (top + strip_rows >= rows) return;
      top == 0 ? subtract_strip<true>(0, u) : subtract_strip<false>(top, u + top);
    }
  }

  template <bool Tiny>
  __device__ void factor_column(DiagonalBlock<Real> block, int top) const {
    Real column[strip_rows];
    read_column(column);
    const auto roots = block.template factor<Tiny>();
    block.substitute(column);
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) {
      shared_.rows[top + k][threadIdx.x] = threadIdx.x == top + k ? block.values[k][k] : column[k];
      if (threadIdx.x == 0) shared_.roots[top + k] = roots.values[k];
    }
  }

  __device__ void solve_strip(int top) const {
    __syncthreads();
    if (threadIdx.x < tile_side) {
      Real column[strip_rows];
      read_column(column);
      DiagonalBlock<Real>(staging(shared_) + top, top).substitute(column);
#pragma unroll
      for (int k = 0; k < strip_rows; ++k) shared_.rows[top + k][threadIdx.x] = column[k];
    }
    __syncthreads();
  }

  __device__ void read_column(Real (&column)[strip_rows]) const {
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) column[k] = shared_.strip[k][threadIdx.x];
  }

  /// Subtracts a finished strip from the strips below it. `u` is the strip's rows of the diagonal
  /// tile's factor. The remaining strips move up in `own_`, so that its indices stay constant.
  ///
  /// The first strip's products are subtracted one by one, because in a smooth matrix each cancels
  /// most of the value. Later strips' products are summed first, which rounds a large diagonal less
  /// often.
  template <bool First>
  __device__ void subtract_strip(int top, Rows<Real> u) {
    Four<Real> x[strip_rows];
    Real factors[strips][strip_rows];
    const auto read_factors = [&](int s) {
      // The loads are volatile, or the compiler would delay them until their first use.
      const volatile Real* column = u[0] + (top + s * strip_rows) % unsigned{tile_side} + row();
#pragma unroll
      for (int k = 0; k < strip_rows; ++k) factors[s][k] = column[k * tile_pitch];
    };
    read_factors(1);
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) x[k] = my_columns(shared_.rows[top + k]);
#pragma unroll
    for (int s = 1; s < (First ? strips : strips - 1); ++s) {
      if (s + 1 < strips) read_factors(s + 1);
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        Real sum = First ? own_[s].values[j] : -Real{0};
#pragma unroll
        for (int k = 0; k < strip_rows; ++k) sum = fma(-factors[s][k], x[k].values[j], sum);
        own_[s - 1].values[j] = First ? sum : own_[s].values[j] + sum;
      }
      if (top + (s + 1) * strip_rows == tile_side) break;
    }
  }

  SharedStorage<Real>& shared_;
  Four<Real> own_[strips];
};

}  // namespace ptxrt::ops::potrf
