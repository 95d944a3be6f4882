// Substitution in a single column, where a tile of 64 would spend its time on padding. A block
// takes 64 of its values. It holds each tile of V above them in registers by the time that the
// values to go with it arrive through a relay, and one warp then substitutes with the diagonal's
// tile.
#pragma once

#include "progress.cuh"
#include "tiles.cuh"

namespace ptxrt::potrf {

template <class Real>
class ColumnWorker {
 public:
  __device__ ColumnWorker(Bench<Real>& bench, const Tiles<Real>& v, Four<Real>* relay)
      : bench_(bench), v_(v), relay_(relay) {}

  /// Finishes the values of one tile row.
  __device__ void substitute(unsigned row, Real* b, Size step) const {
    const bool inside = threadIdx.x < v_.rows_of({row, row});
    Real* const own = b + (Size{row} * tile_side + threadIdx.x) * step;
    const Real given = inside ? *own : 0;
    bench_.strip[1 + threadIdx.x / tile_side][threadIdx.x % tile_side] = given - sum_above(row);
    wait_for_tiles();
    if (threadIdx.x < 32) divide_by_diagonal();
    __syncthreads();
    if (threadIdx.x < relaying_threads) relay(row).send(fours()[threadIdx.x]);
    if (inside) *own = values()[threadIdx.x];
  }

 private:
  static constexpr int half = tile_side / 2;
  static constexpr int relaying_threads = tile_side / 4;

  __device__ Real* values() const { return bench_.strip[0]; }
  __device__ Four<Real>* fours() const { return reinterpret_cast<Four<Real>*>(values()); }
  __device__ Relay<Real> relay(unsigned row) const {
    return Relay<Real>(relay_ + row * relaying_threads);
  }

  /// A thread has half the terms of one value. The diagonal's tile is then on its way.
  __device__ Real sum_above(unsigned row) const {
    const int top = threadIdx.x / tile_side * half;
    Real total = 0;
    v_.load({0, row}, bench_.rows);
    for (unsigned k = 0; k < row; ++k) {
      Relay<Real> from = relay(k);
      if (threadIdx.x < relaying_threads) from.expect();
      wait_for_tiles();
      Real factors[half];
#pragma unroll
      for (int i = 0; i < half; ++i) factors[i] = bench_.rows[top + i][threadIdx.x % tile_side];
      __syncthreads();
      v_.load({k + 1, row}, bench_.rows);
      if (threadIdx.x < relaying_threads) fours()[threadIdx.x] = from.receive();
      __syncthreads();
      Real sums[2] = {};
#pragma unroll
      for (int i = 0; i < half; ++i) sums[i % 2] = fma(factors[i], values()[top + i], sums[i % 2]);
      total += sums[0] + sums[1];
    }
    return total;
  }

  /// A lane has one value of each half.
  __device__ void divide_by_diagonal() const {
    const int lane = threadIdx.x;
    Real left[2], reciprocals[2];
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const int i = h * half + lane;
      left[h] = bench_.strip[1][i] + bench_.strip[2][i];
      reciprocals[h] = 1 / bench_.rows[i][i];
    }
#pragma unroll
    for (int k = 0; k < tile_side; ++k) {
      const Real x = __shfl_sync(~0U, left[k / half] * reciprocals[k / half], k % half);
#pragma unroll
      for (int h = k / half; h < 2; ++h) {
        const Real rest = fma(-bench_.rows[k][h * half + lane], x, left[h]);
        left[h] = h * half + lane > k ? rest : left[h];
      }
    }
#pragma unroll
    for (int h = 0; h < 2; ++h) values()[h * half + lane] = left[h] * reciprocals[h];
  }

  Bench<Real>& bench_;
  const Tiles<Real>& v_;
  Four<Real>* relay_;
};

}  // namespace ptxrt::potrf
