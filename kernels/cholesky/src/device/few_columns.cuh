// The TRSM of tiles.cuh for one right-hand side (TRSV) or a few, where a 64-wide tile would be
// mostly padding. A block computes 64 rows of a slab of X. It loads each tile of V above them into
// registers while it waits for the matching rows of X, which arrive through a hand-off. Its warps
// then substitute with the diagonal tile, each in its own columns.
#pragma once

#include "progress.cuh"
#include "tiled_matrix.cuh"

namespace ptxrt::ops::potrf {

/// `scratch` starts as zeros; it holds the ticket counter, and then the hand-off.
template <class Real, int Columns>
class FewColumnsCta {
 public:
  using Storage = FewColumnsStorage<Real, Columns>;

  __device__ FewColumnsCta(Storage& shared, Real* v, Real* b, unsigned* scratch,
                           const TrsmParams& params, TrsmJob job)
      : shared_(shared),
        params_(params),
        v_(TrsmMatrices<Real>(v, b, params, job.matrix).v),
        b_(params.b.of(b, job.matrix) + Size{job.row} * tile_side * params.b.strides.row +
           Size{job.slab} * Columns * params.b.strides.column),
        handoff_(reinterpret_cast<Four<Real>*>(scratch + first_counter) +
                 Size{job.index} * (tiles_in(params.order) - 1) * Columns * fours_per_column),
        row_(job.row),
        columns_(Columns == 1 ? 1 : min(params.columns - Size{job.slab} * Columns, Size{Columns})) {
  }

  __device__ void solve() const {
    for_each_element([&](Real& own, const Real& element, bool is_inside) {
      ampere::cp_async<sizeof(Real)>(&own, &element, is_inside);
    });
    Real sums[Columns] = {};
    sum_above(sums);
    wait_for_tiles();
    for (int h = 0; h < 2 && row_ != 0; ++h) {
      if (threadIdx.x / tile_side == h) {
#pragma unroll
        for (int c = 0; c < Columns; ++c) shared_.own[c][threadIdx.x % tile_side] -= sums[c];
      }
      __syncthreads();
    }
    if (threadIdx.x / 32 * warp_columns < columns_) forward_substitute();
    __syncthreads();
    if (row_ + 1 < tiles_in(params_.order)) {
#pragma unroll
      for (int i = 0; i < thread_fours; ++i) {
        if (has_four(i)) handoff(row_, i).send(four_in(shared_.own, i));
      }
    }
    for_each_element([](const Real& own, Real& element, bool is_inside) {
      if (is_inside) element = own;
    });
  }

 private:
  static constexpr int half = tile_side / 2;
  static constexpr int warp_columns = (Columns + 3) / 4;

  // The hand-off carries a column in fours, and a thread takes every 128th four of the slab.
  static constexpr int fours_per_column = tile_side / 4;
  static constexpr int thread_fours = (Columns * fours_per_column - 1) / tile_threads + 1;

  __device__ bool has_four(int i) const {
    return i * tile_threads + threadIdx.x < columns_ * fours_per_column;
  }
  static __device__ Four<Real>& four_in(Rows<Real> slab, int i) {
    const unsigned four = i * tile_threads + threadIdx.x;
    return reinterpret_cast<Four<Real>*>(slab[four / fours_per_column])[four % fours_per_column];
  }
  __device__ Handoff<Real> handoff(unsigned row, int i) const {
    return Handoff<Real>(handoff_ + Size{row} * Columns * fours_per_column + i * tile_threads);
  }

  /// Calls `visit(value in shared memory, element of B, whether B has it)` for the block's values.
  template <class Visit>
  __device__ void for_each_element(Visit visit) const {
    const MatrixStrides strides = params_.b.strides;
    const int rows = v_.rows_of({row_, row_});
#pragma unroll
    for (int first = 0; first < Columns * tile_side; first += tile_threads) {
      const int e = first + threadIdx.x;
      if (e >= Columns * tile_side) return;
      const int i = strides.column == 1 ? e / Columns : e % tile_side;
      const int c = strides.column == 1 ? e % Columns : e / tile_side;
      visit(shared_.own[c][i], b_[i * strides.row + c * strides.column], i < rows && c < columns_);
    }
  }

  /// Adds up half of one row's terms over the tiles above. On return, the load of the diagonal tile
  /// is in flight.
  __device__ void sum_above(Real (&sums)[Columns]) const {
    const int top = threadIdx.x / tile_side * half;
    v_.load({0, row_}, shared_.tile);
    for (unsigned k = 0; k < row_; ++k) {
      Handoff<Real> from[] = {handoff(k, 0), handoff(k, 1)};
      static_assert(thread_fours <= 2);
#pragma unroll
      for (int i = 0; i < thread_fours; ++i) {
        if (has_four(i)) from[i].prefetch();
      }
      wait_for_tiles();
      Real factors[half];
#pragma unroll
      for (int i = 0; i < half; ++i) factors[i] = shared_.tile[top + i][threadIdx.x % tile_side];
      __syncthreads();
      v_.load({k + 1, row_}, shared_.tile);
#pragma unroll
      for (int i = 0; i < thread_fours; ++i) {
        if (has_four(i)) four_in(shared_.above, i) = from[i].receive();
      }
      __syncthreads();
#pragma unroll
      for (int c = 0; c < Columns; ++c) {
        if (c < columns_) sums[c] += dot(factors, shared_.above[c] + top);
      }
    }
  }

  static __device__ Real dot(const Real (&factors)[half], const Real* x) {
    Real chains[2] = {};
#pragma unroll
    for (int i = 0; i < half; i += 4) {
      const Four<Real> four = reinterpret_cast<const Four<Real>&>(x[i]);
#pragma unroll
      for (int e = 0; e < 4; ++e)
        chains[e % 2] = fma(factors[i + e], four.values[e], chains[e % 2]);
    }
    return chains[0] + chains[1];
  }

  /// Forward substitution with the diagonal tile, in a warp's columns. A lane has one row of each
  /// half.
  __device__ void forward_substitute() const {
    const int lane = threadIdx.x % 32;
    const Rows<Real> own = shared_.own + threadIdx.x / 32 * warp_columns;
    Real remaining[2][warp_columns], reciprocals[2];
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const int i = h * half + lane;
      reciprocals[h] = params_.unit_diagonal ? 1 : 1 / shared_.tile[i][i];
#pragma unroll
      for (int c = 0; c < warp_columns; ++c) remaining[h][c] = own[c][i];
    }
#pragma unroll
    for (int solving = 0; solving < 2; ++solving) {
#pragma unroll Columns == 1 ? half : 8
      for (int k = solving * half; k < (solving + 1) * half; ++k) {
#pragma unroll
        for (int c = 0; c < warp_columns; ++c) {
          const Real x = __shfl_sync(~0U, remaining[solving][c] * reciprocals[solving], k % half);
#pragma unroll
          for (int h = solving; h < 2; ++h) {
            const Real rest = fma(-shared_.tile[k][h * half + lane], x, remaining[h][c]);
            remaining[h][c] = h > solving || lane > k % half ? rest : remaining[h][c];
          }
        }
      }
#pragma unroll
      for (int c = 0; c < warp_columns; ++c)
        own[c][solving * half + lane] = remaining[solving][c] * reciprocals[solving];
    }
  }

  Storage& shared_;
  const TrsmParams& params_;
  TiledMatrix<Real> v_;
  Real* b_;
  Four<Real>* handoff_;
  unsigned row_;
  int columns_;
};

}  // namespace ptxrt::ops::potrf
