// The TRSM of tiles.cuh for an order up to 512 and very many columns, as at the bottom of a large
// solve's recursion. No block waits for another: a warp keeps eight whole columns of B in its
// registers, with every 32nd row in a lane, and substitutes by the unblocked algorithm. The block's
// eight warps share V, which passes through shared memory in strips of eight rows.
//
// Parameter: REAL, which is float.

#include "common/cp_async.cuh"
#include "common/vector.cuh"
#include "lapack_params.hpp"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::potrf;

namespace {

constexpr int lane_rows = register_order / 32;
constexpr int warp_columns = tile_side / (register_threads / 32);
constexpr int strip_pitch = register_order + 4;

using Strip = REAL[strip_rows][strip_pitch];
using Row = REAL[warp_columns];

/// Starts loading V's rows from `top` on, from the 32 columns that hold their diagonal. Values
/// beyond the matrix are zero.
__device__ void load_strip(Strip& strip, const REAL* v, const TrsmParams& params, int top) {
  const MatrixStrides strides = params.v.strides;
  const bool by_rows = strides.column == 1 || strides.column == -Size{1};
  const int order = params.order;
  const int k = by_rows ? threadIdx.x / 32 : threadIdx.x % strip_rows;
  int column = top / 32 * 32 + (by_rows ? threadIdx.x % 32 : threadIdx.x / strip_rows);
  const REAL* from = v + (top + k) * strides.row + column * strides.column;
  const int end = top + k < order ? order : 0;
#pragma unroll 4
  for (; column < register_order; column += 32, from += 32 * strides.column)
    ampere::cp_async<sizeof(REAL)>(&strip[k][column], from, column < end ? sizeof(REAL) : 0);
  ampere::cp_async_commit();
}

/// A warp's columns of B.
class WarpColumns {
 public:
  __device__ WarpColumns(REAL* b, const TrsmParams& params, Size left)
      : params_(params),
        origin_(b + left * params.b.strides.column),
        columns_(left < params.columns ? min(params.columns - left, Size{warp_columns}) : 0),
        is_vectorized_(columns_ == warp_columns && params.b.strides.column == 1 &&
                       is_vector_aligned<4>(origin_, params.b.strides.row)) {}

  /// Calls `move(values, elements of B)` with the parts of a row that B has.
  template <class Move>
  __device__ void with_row(int row, Row& values, Move move) const {
    if (row >= params_.order) return;
    REAL* const start = origin_ + row * params_.b.strides.row;
    if (is_vectorized_) {
#pragma unroll
      for (int c = 0; c < warp_columns; c += 4)
        move(reinterpret_cast<Vector<REAL, 4>&>(values[c]),
             reinterpret_cast<Vector<REAL, 4>&>(start[c]));
      return;
    }
#pragma unroll
    for (int c = 0; c < warp_columns; ++c) {
      if (c < columns_) move(values[c], start[c * params_.b.strides.column]);
    }
  }

 private:
  const TrsmParams& params_;
  REAL* origin_;
  int columns_;
  bool is_vectorized_;
};

}  // namespace

/// A block takes one job of 64 columns.
extern "C" __global__ void __launch_bounds__(register_threads, 1)
    cholesky_substitute_in_registers(REAL* v, REAL* b, const __grid_constant__ TrsmParams params) {
  __shared__ Strip strips[2];
  const TrsmJob job(params, blockIdx.x);
  const int lane = threadIdx.x % 32;
  v = params.v.of(v, job.matrix);
  load_strip(strips[0], v, params, 0);
  const WarpColumns columns(params.b.of(b, job.matrix), params,
                            Size{job.slab} * tile_side + threadIdx.x / 32 * warp_columns);
  alignas(16) Row remaining[lane_rows] = {};
#pragma unroll
  for (int r = 0; r < lane_rows; ++r)
    columns.with_row(32 * r + lane, remaining[r],
                     [](auto& own, const auto& element) { own = element; });

#pragma unroll
  for (int r = 0; r < lane_rows; ++r) {
    REAL reciprocal = 1;
#pragma unroll 1
    for (int top = 32 * r; top < min(32 * r + 32, static_cast<int>(params.order));
         top += strip_rows) {
      const Strip& strip = strips[top / strip_rows % 2];
      ampere::cp_async_wait<0>();
      __syncthreads();  // This strip is full, and every thread has read the previous one.
      load_strip(strips[(top / strip_rows + 1) % 2], v, params, top + strip_rows);
      if (lane / strip_rows == top % 32 / strip_rows && !params.unit_diagonal)
        reciprocal = 1 / strip[lane % strip_rows][32 * r + lane];
#pragma unroll 2
      for (int k = 0; k < strip_rows; ++k) {
        const int solved = top % 32 + k;
        Row x;
#pragma unroll
        for (int c = 0; c < warp_columns; ++c)
          x[c] = __shfl_sync(~0U, remaining[r][c] * reciprocal, solved);
#pragma unroll
        for (int below = r; below < lane_rows; ++below) {
          const REAL factor = strip[k][32 * below + lane];
          if (below == r && lane <= solved) continue;
#pragma unroll
          for (int c = 0; c < warp_columns; ++c)
            remaining[below][c] = fma(-factor, x[c], remaining[below][c]);
        }
      }
    }
#pragma unroll
    for (REAL& value : remaining[r]) value *= reciprocal;
    columns.with_row(32 * r + lane, remaining[r],
                     [](const auto& own, auto& element) { element = own; });
  }
  ampere::cp_async_wait<0>();
}
