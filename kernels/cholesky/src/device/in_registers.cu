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

constexpr int row_group = 4;  ///< A lane's rows are skipped in groups.

using Strip = REAL[strip_rows][register_strip_pitch];
using Row = REAL[warp_columns];

/// Starts loading V's rows from `top` on. The strip starts at the 32 columns that hold their
/// diagonal, and values beyond the matrix are zero.
__device__ void load_strip(Strip& strip, const REAL* v, const TrsmParams& params, int top) {
  const MatrixStrides strides = params.v.strides;
  const bool by_rows = strides.column == 1 || strides.column == -Size{1};
  const int left = top / 32 * 32;
  const int k = by_rows ? threadIdx.x / 32 : threadIdx.x % strip_rows;
  const int column = by_rows ? threadIdx.x % 32 : threadIdx.x / strip_rows;
  const int columns = static_cast<int>(params.order) - left;
  const int valid = top + k < params.order ? columns - column : 0;
  const REAL* from = v + (top + k) * strides.row + (left + column) * strides.column;
#pragma unroll 1
  for (int first = 0; first < columns; first += 32 * row_group) {
#pragma unroll
    for (int j = first; j < first + 32 * row_group; j += 32, from += 32 * strides.column)
      ampere::cp_async<sizeof(REAL)>(&strip[k][column + j], from, j < valid ? sizeof(REAL) : 0);
  }
  ampere::cp_async_commit();
}

/// Solves for the row that lane `solved` holds first, and subtracts its terms from the `live` rows
/// that the lanes still have.
__device__ void eliminate(Row (&rows)[lane_rows], int live, const REAL* factors, REAL reciprocal,
                          int solved) {
  const int lane = threadIdx.x % 32;
  Row x;
#pragma unroll
  for (int c = 0; c < warp_columns; ++c) x[c] = __shfl_sync(~0U, rows[0][c] * reciprocal, solved);
  REAL own[lane_rows];
#pragma unroll
  for (int r = 0; r < lane_rows; ++r) {
    if (r < row_group || r / row_group * row_group < live) own[r] = factors[32 * r + lane];
  }
#pragma unroll
  for (int r = 0; r < lane_rows; ++r) {
    if (r % row_group == 0 && r != 0 && r >= live) return;
    if (r == 0 && lane <= solved) continue;
#pragma unroll
    for (int c = 0; c < warp_columns; ++c) rows[r][c] = fma(-own[r], x[c], rows[r][c]);
  }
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
  extern __shared__ Strip strips[];
  const TrsmJob job(params, blockIdx.x);
  const int lane = threadIdx.x % 32;
  v = params.v.of(v, job.matrix);
  const auto strip_at = [](unsigned top) -> Strip& {
    return strips[top / strip_rows % register_stages];
  };
  constexpr int look_ahead = (register_stages - 1) * strip_rows;
#pragma unroll 1
  for (int top = 0; top < look_ahead; top += strip_rows) load_strip(strip_at(top), v, params, top);
  const WarpColumns columns(params.b.of(b, job.matrix), params,
                            Size{job.slab} * tile_side + threadIdx.x / 32 * warp_columns);
  alignas(16) Row remaining[lane_rows] = {};
#pragma unroll
  for (int r = 0; r < lane_rows; ++r)
    columns.with_row(32 * r + lane, remaining[r],
                     [](auto& own, const auto& element) { own = element; });

  // The rows move up in `remaining` as they are solved, so that its indices stay constant.
  const int order = params.order;
#pragma unroll 1
  for (int first = 0; first < order; first += 32) {
    REAL reciprocal = 1;
#pragma unroll 1
    for (int top = first; top < min(first + 32, order); top += strip_rows) {
      ampere::cp_async_wait<register_stages - 2>();
      __syncthreads();  // This strip is full, and every thread has read the previous one.
      load_strip(strip_at(top + look_ahead), v, params, top + look_ahead);
      const Strip& strip = strip_at(top);
      if (lane / strip_rows == (top - first) / strip_rows && !params.unit_diagonal)
        reciprocal = 1 / strip[lane % strip_rows][lane];
#pragma unroll 2
      for (int k = 0; k < strip_rows; ++k)
        eliminate(remaining, (order - first + 31) / 32, strip[k], reciprocal, top - first + k);
    }
#pragma unroll
    for (REAL& value : remaining[0]) value *= reciprocal;
    columns.with_row(first + lane, remaining[0],
                     [](const auto& own, auto& element) { element = own; });
#pragma unroll
    for (int i = warp_columns; i < lane_rows * warp_columns; ++i)
      remaining[i / warp_columns - 1][i % warp_columns] =
          remaining[i / warp_columns][i % warp_columns];
  }
  ampere::cp_async_wait<0>();
}
