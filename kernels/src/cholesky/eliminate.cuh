// The last step of a tile: its own factorisation if it lies on the diagonal, and else the
// substitution with the factor there. Nothing is inverted but single pivots, so both are as stable
// as the textbook's.
//
// The tile stays in registers, where a thread has four columns of one row of each strip. For each
// strip in turn, a thread substitutes in one column of it, and then all subtract its products from
// the strips below. On the diagonal every thread first factors the strip's 8 x 8 corner for itself:
// that is quicker than handing pivots from one to another.
#pragma once

#include "../matmul/output.cuh"
#include "layout.hpp"
#include "pivot.cuh"

namespace ptxrt::potrf {

template <class Real>
using Rows = Real (*)[tile_pitch];

/// Where a tile is put together, and where the diagonal's factor is brought.
template <class Real>
__device__ inline Rows<Real> staging(Bench<Real>& bench) {
  return bench.rows + strip_rows;
}

/// The 8 x 8 of U that a strip is divided by.
template <class Real>
struct Corner {
  Real values[strip_rows][strip_rows];
  Real reciprocals[strip_rows];

  __device__ Corner(Rows<Real> strip, int left) {
    using Run = gemm::Run<Real, 16 / sizeof(Real)>;
    constexpr int run = 16 / sizeof(Real);
#pragma unroll
    for (int i = 0; i < strip_rows; ++i) {
#pragma unroll
      for (int j = i / run * run; j < strip_rows; j += run) {
        const Run some = reinterpret_cast<const Run&>(strip[i][left + j]);
#pragma unroll
        for (int e = 0; e < run; ++e) values[i][j + e] = some.values[e];
      }
    }
  }

  __device__ void factor() {
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) {
      const Pivot<Real> pivot(values[k][k]);
      values[k][k] = pivot.root;
      reciprocals[k] = pivot.reciprocal;
#pragma unroll
      for (int j = k + 1; j < strip_rows; ++j) {
        values[k][j] *= pivot.reciprocal;
#pragma unroll
        for (int i = k + 1; i <= j; ++i)
          values[i][j] = fma(-values[k][i], values[k][j], values[i][j]);
      }
    }
  }

  __device__ void substitute(Real (&column)[strip_rows]) const {
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) {
      column[k] *= reciprocals[k];
#pragma unroll
      for (int i = k + 1; i < strip_rows; ++i) column[i] = fma(-values[k][i], column[k], column[i]);
    }
  }
};

/// The whole block calls each of these. The result is in bench.rows.
template <class Real>
class Elimination {
 public:
  /// Takes the tile from staging().
  __device__ explicit Elimination(Bench<Real>& bench) : bench_(bench) {
#pragma unroll
    for (int s = 0; s < strips; ++s) own_[s] = four(staging(bench)[s * strip_rows + row()]);
  }

  /// Only the upper triangle counts.
  __device__ void factor(int rows) { run<true>(rows); }

  /// Solves Uᵀ X = the tile, once U is in staging().
  __device__ void substitute(int rows) {
    if (threadIdx.x < tile_side)
      bench_.reciprocals[threadIdx.x] = 1 / staging(bench_)[threadIdx.x][threadIdx.x];
    run<false>(rows);
  }

 private:
  static constexpr int strips = tile_side / strip_rows;
  using Four = gemm::Run<Real, 4>;

  static __device__ int row() { return threadIdx.x % 32 / 4; }
  static __device__ Four& four(Real* values) {
    return reinterpret_cast<Four&>(values[threadIdx.x / 32 * 16 + threadIdx.x % 4 * 4]);
  }

  template <bool OnDiagonal>
  __device__ void run(int rows) {
#pragma unroll 1
    for (int top = 0; top < rows; top += strip_rows) {
      four(bench_.strip[row()]) = own_[0];
      __syncthreads();
      if (threadIdx.x < tile_side) divide_column<OnDiagonal>(top, threadIdx.x);
      __syncthreads();
      subtract_strip(top, (OnDiagonal ? bench_.rows : staging(bench_)) + top);
    }
  }

  template <bool OnDiagonal>
  __device__ void divide_column(int top, int column) const {
    Corner<Real> corner(OnDiagonal ? bench_.strip : staging(bench_) + top, top);
    Real values[strip_rows];
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) {
      values[k] = bench_.strip[k][column];
      if (!OnDiagonal) corner.reciprocals[k] = bench_.reciprocals[top + k];
    }
    if (OnDiagonal) corner.factor();
    corner.substitute(values);
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) {
      if (OnDiagonal && column <= top + k) values[k] = column == top + k ? corner.values[k][k] : 0;
      bench_.rows[top + k][column] = values[k];
    }
  }

  /// `u` is the strip's rows of the diagonal's factor. What is left moves up in `own_`, so that its
  /// indices stay constant.
  __device__ void subtract_strip(int top, Rows<Real> u) {
    Four x[strip_rows];
    Real factors[strips][strip_rows];
    const auto read_factors = [&](int s) {
      const int below = min(top + s * strip_rows, tile_side - strip_rows) + row();
#pragma unroll
      for (int k = 0; k < strip_rows; ++k) factors[s][k] = u[k][below];
    };
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) x[k] = four(bench_.rows[top + k]);
    read_factors(1);
#pragma unroll
    for (int s = 1; s < strips; ++s) {
      if (top + s * strip_rows == tile_side) break;
      if (s + 1 < strips) read_factors(s + 1);  // ahead of the next branch
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        Real sum = factors[s][0] * x[0].values[j];
#pragma unroll
        for (int k = 1; k < strip_rows; ++k) sum = fma(factors[s][k], x[k].values[j], sum);
        own_[s - 1].values[j] = own_[s].values[j] - sum;
      }
    }
  }

  Bench<Real>& bench_;
  Four own_[strips];
};

}  // namespace ptxrt::potrf
