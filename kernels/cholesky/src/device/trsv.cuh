// The triangular solve for a single right-hand side (TRSV), where a 64-wide tile would be mostly
// padding. A block computes 64 values of x. It loads each tile of V above them into registers while
// it waits for the matching values of x, which arrive through a hand-off. One warp then substitutes
// with the diagonal tile.
#pragma once

#include "progress.cuh"
#include "tiled_matrix.cuh"

namespace ptxrt::ops::potrf {

template <class Real>
class TrsvCta {
 public:
  __device__ TrsvCta(SharedStorage<Real>& shared, const TiledMatrix<Real>& v, Four<Real>* handoff)
      : shared_(shared), v_(v), handoff_(handoff) {}

  /// Computes the values of x in one row of tiles.
  __device__ void solve(unsigned row, Real* b, Size stride) const {
    const bool inside = threadIdx.x < v_.rows_of({row, row});
    Real* const own = b + (Size{row} * tile_side + threadIdx.x) * stride;
    const Real given = inside ? *own : 0;
    shared_.strip[1 + threadIdx.x / tile_side][threadIdx.x % tile_side] = given - sum_above(row);
    wait_for_tiles();
    if (threadIdx.x < 32) forward_substitute();
    __syncthreads();
    if (threadIdx.x < handoff_threads) handoff(row).send(fours()[threadIdx.x]);
    if (inside) *own = values()[threadIdx.x];
  }

 private:
  static constexpr int half = tile_side / 2;
  static constexpr int handoff_threads = tile_side / 4;

  __device__ Real* values() const { return shared_.strip[0]; }
  __device__ Four<Real>* fours() const { return reinterpret_cast<Four<Real>*>(values()); }
  __device__ Handoff<Real> handoff(unsigned row) const {
    return Handoff<Real>(handoff_ + row * handoff_threads);
  }

  /// Returns half of one value's sum over the tiles above. On return, the load of the diagonal tile
  /// is in flight.
  __device__ Real sum_above(unsigned row) const {
    const int top = threadIdx.x / tile_side * half;
    Real total = 0;
    v_.load({0, row}, shared_.rows);
    for (unsigned k = 0; k < row; ++k) {
      Handoff<Real> from = handoff(k);
      if (threadIdx.x < handoff_threads) from.prefetch();
      wait_for_tiles();
      Real factors[half];
#pragma unroll
      for (int i = 0; i < half; ++i) factors[i] = shared_.rows[top + i][threadIdx.x % tile_side];
      __syncthreads();
      v_.load({k + 1, row}, shared_.rows);
      if (threadIdx.x < handoff_threads) fours()[threadIdx.x] = from.receive();
      __syncthreads();
      Real sums[2] = {};
#pragma unroll
      for (int i = 0; i < half; ++i) sums[i % 2] = fma(factors[i], values()[top + i], sums[i % 2]);
      total += sums[0] + sums[1];
    }
    return total;
  }

  /// Forward substitution with the diagonal tile, by one warp. A lane has one value of each half.
  __device__ void forward_substitute() const {
    const int lane = threadIdx.x;
    Real remaining[2], reciprocals[2];
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const int i = h * half + lane;
      remaining[h] = shared_.strip[1][i] + shared_.strip[2][i];
      reciprocals[h] = 1 / shared_.rows[i][i];
    }
#pragma unroll
    for (int k = 0; k < tile_side; ++k) {
      const Real x = __shfl_sync(~0U, remaining[k / half] * reciprocals[k / half], k % half);
#pragma unroll
      for (int h = k / half; h < 2; ++h) {
        const Real rest = fma(-shared_.rows[k][h * half + lane], x, remaining[h]);
        remaining[h] = h * half + lane > k ? rest : remaining[h];
      }
    }
#pragma unroll
    for (int h = 0; h < 2; ++h) values()[h * half + lane] = remaining[h] * reciprocals[h];
  }

  SharedStorage<Real>& shared_;
  const TiledMatrix<Real>& v_;
  Four<Real>* handoff_;
};

}  // namespace ptxrt::ops::potrf
