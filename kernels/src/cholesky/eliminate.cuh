// The last step of a tile: its own factorisation if it lies on the diagonal, and else the
// substitution with the factor there. Nothing is inverted but single pivots, so both are as stable
// as the textbook's.
//
// The tile stays in registers, where a thread has four columns of one row of each strip. For each
// strip in turn, a thread substitutes in one column of it, and then all subtract its products from
// the strips below. On the diagonal each of those threads first factors the strip's corner for
// itself, which is quicker than handing pivots from one to another.
#pragma once

#include "corner.cuh"
#include "relay.cuh"

namespace ptxrt::potrf {

/// Where a tile is put together, and then where the diagonal's factor is brought.
template <class Real>
__device__ inline Rows<Real> staging(Bench<Real>& bench) {
  return bench.rows + strip_rows;
}

/// The whole block calls each of these. The result is in bench.rows.
template <class Real>
class Elimination {
 public:
  /// Takes the tile from staging().
  __device__ explicit Elimination(Bench<Real>& bench) : bench_(bench) {
#pragma unroll
    for (int s = 0; s < strips; ++s) own_[s] = mine(staging(bench) + s * strip_rows);
  }

  /// Only the upper triangle counts.
  __device__ void factor(int rows, Relay<Real> relay) {
    for_each_strip(rows, bench_.rows, [&](int top) {
      __syncthreads();
      if (threadIdx.x < tile_side) {
        const Corner<Real> corner(bench_.strip, top);
        corner.is_tiny() ? factor_column<true>(corner, top) : factor_column<false>(corner, top);
      }
      __syncthreads();
      relay.send(mine(bench_.rows + top));
    });
    __syncthreads();
    const int column = threadIdx.x % tile_side;
#pragma unroll 8
    for (int row = threadIdx.x / tile_side; row < tile_side; row += tile_threads / tile_side) {
      if (column < row) bench_.rows[row][column] = 0;
    }
    if (threadIdx.x < rows) bench_.rows[column][column] = bench_.roots[column];
    __syncthreads();
  }

  /// Solves Uᵀ X = the tile, as U arrives from factor().
  __device__ void substitute(Relay<Real> relay) {
    relay.expect();
    for_each_strip(tile_side, staging(bench_), [&](int top) {
      mine(staging(bench_) + top) = relay.receive();
      if (top + strip_rows < tile_side) relay.expect();
      divide_strip(top);
    });
  }

  /// The same for a U that is in staging().
  __device__ void substitute(int rows) {
    if (threadIdx.x < tile_side) {
      Real& diagonal = staging(bench_)[threadIdx.x][threadIdx.x];
      diagonal = 1 / diagonal;
    }
    for_each_strip(rows, staging(bench_), [&](int top) { divide_strip(top); });
  }

 private:
  static constexpr int strips = tile_side / strip_rows;

  static __device__ int row() { return threadIdx.x % 32 / 4; }
  static __device__ Four<Real>& my_columns(Real* values) {
    return reinterpret_cast<Four<Real>&>(values[threadIdx.x / 32 * 16 + threadIdx.x % 4 * 4]);
  }
  static __device__ Four<Real>& mine(Rows<Real> strip) { return my_columns(strip[row()]); }

  /// `finish(top)` turns bench.strip into its rows of the result, and of `u` if that is elsewhere.
  template <class Finish>
  __device__ void for_each_strip(int rows, Rows<Real> u, Finish finish) {
#pragma unroll 1
    for (int top = 0;; top += strip_rows) {
      mine(bench_.strip) = own_[0];
      finish(top);
      if (top + strip_rows >= rows) return;
      top == 0 ? subtract_strip<true>(0, u) : subtract_strip<false>(top, u + top);
    }
  }

  template <bool Tiny>
  __device__ void factor_column(Corner<Real> corner, int top) const {
    Real column[strip_rows];
    read_column(column);
    const auto roots = corner.template factor<Tiny>();
    corner.substitute(column);
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) {
      bench_.rows[top + k][threadIdx.x] = threadIdx.x == top + k ? corner.values[k][k] : column[k];
      if (threadIdx.x == 0) bench_.roots[top + k] = roots.values[k];
    }
  }

  __device__ void divide_strip(int top) const {
    __syncthreads();
    if (threadIdx.x < tile_side) {
      Real column[strip_rows];
      read_column(column);
      Corner<Real>(staging(bench_) + top, top).substitute(column);
#pragma unroll
      for (int k = 0; k < strip_rows; ++k) bench_.rows[top + k][threadIdx.x] = column[k];
    }
    __syncthreads();
  }

  __device__ void read_column(Real (&column)[strip_rows]) const {
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) column[k] = bench_.strip[k][threadIdx.x];
  }

  /// `u` is the strip's rows of the diagonal's factor. What is left moves up in `own_`, so that its
  /// indices stay constant.
  ///
  /// The first strip's products are subtracted one by one, since in a smooth matrix each leaves
  /// little of what was there. Later ones are summed first, which rounds a large diagonal less
  /// often.
  template <bool First>
  __device__ void subtract_strip(int top, Rows<Real> u) {
    Four<Real> x[strip_rows];
    Real factors[strips][strip_rows];
    const auto read_factors = [&](int s) {
      // Volatile, or the compiler would put these off until they are needed.
      const volatile Real* column = u[0] + (top + s * strip_rows) % unsigned{tile_side} + row();
#pragma unroll
      for (int k = 0; k < strip_rows; ++k) factors[s][k] = column[k * tile_pitch];
    };
    read_factors(1);
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) x[k] = my_columns(bench_.rows[top + k]);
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

  Bench<Real>& bench_;
  Four<Real> own_[strips];
};

}  // namespace ptxrt::potrf
