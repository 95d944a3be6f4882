// POTRF, TRSM and POTRS for batches of matrices up to order SIDE. A group of SIDE lanes takes one
// matrix, which is read once and written once. Lane j holds column j of U in registers, and rows
// pass between lanes through shared memory. These are the unblocked algorithms, with their bounds.
//
// Parameters: REAL, and SIDE (8, 16 or 32).

#include "common/compiler_hints.cuh"
#include "diagonal_block.cuh"
#include "lapack_params.hpp"
#include "outcome.cuh"

using namespace ptxrt::ops;
using namespace ptxrt::ops::potrf;

namespace {

constexpr int vector = 16 / sizeof(REAL);
using Line = REAL[SIDE];

/// One group's shared memory. Its size also puts a warp's groups in different banks.
struct alignas(16) GroupStorage {
  REAL rows[SIDE][SIDE + vector];
  Line reciprocals;
};

__device__ int lane() { return threadIdx.x % SIDE; }
__device__ Size group() { return (Size{blockIdx.x} * small_threads + threadIdx.x) / SIDE; }

__device__ GroupStorage& group_storage() {
  __shared__ GroupStorage groups[small_threads / SIDE];
  return groups[threadIdx.x / SIDE];
}

/// Reads a line of shared memory by vectors, from the one that holds element `first`.
__device__ void read_line(Line& to, const REAL* from, int first = 0) {
#pragma unroll
  for (int j = 0; j < SIDE; j += vector) {
    if (j + vector <= first) continue;
    const auto some = reinterpret_cast<const Vector<REAL, vector>&>(from[j]);
#pragma unroll
    for (int e = 0; e < vector; ++e) to[j + e] = some.values[e];
  }
}

__device__ void write_column(const Line& column) {
#pragma unroll
  for (int i = 0; i < SIDE; ++i) group_storage().rows[i][lane()] = column[i];
  __syncwarp();
}

/// An upper triangle in global memory, which a group reads and writes along the stored lines.
class StoredTriangle {
 public:
  /// A group beyond the batch has order 0.
  __device__ StoredTriangle(REAL* origin, MatrixStrides strides, int order)
      : by_rows_(strides.column == 1),
        pitch_(by_rows_ ? strides.row : strides.column),
        own_(origin + lane()),
        lines_(lane() < order ? ~0U >> (32 - order) : 0) {}

  /// Loads the lane's column, padded with the identity.
  __device__ void load(Line& column) const {
#pragma unroll
    for (int i = 0; i < SIDE; ++i) column[i] = i == lane();
    for_each_line(triangle_lines(), [&](int i, const REAL& element) { column[i] = element; });
    if (by_rows_) return;
    write_column(column);
    read_line(column, group_storage().rows[lane()]);
    __syncwarp();
  }

  /// Stores the lane's column, which GroupStorage::rows must hold too.
  __device__ void store(Line& column, bool zeroes_other) const {
    if (!by_rows_) read_line(column, group_storage().rows[lane()]);
    for_each_line(zeroes_other ? lines_ : triangle_lines(),
                  [&](int i, REAL& element) { element = column[i]; });
  }

 private:
  /// The lines in which the lane's element belongs to the triangle.
  __device__ unsigned triangle_lines() const {
    return lines_ & (by_rows_ ? ~0U >> (31 - lane()) : ~0U << lane());
  }

  template <class Visit>
  __device__ void for_each_line(unsigned lines, Visit visit) const {
    lines = ptxrt::opaque(lines);
    REAL* element = own_;
#pragma unroll
    for (int i = 0; i < SIDE; ++i, element += pitch_) {
      if ((lines >> i & 1) != 0) visit(i, *element);
    }
  }

  bool by_rows_;
  Size pitch_;
  REAL* own_;
  unsigned lines_;  ///< A bit for each stored line that has an element for this lane.
};

/// Substitutes in one right-hand side, of which each lane holds one value. `factors` is the lane's
/// column of U for the forward sweep, and its row for the backward one.
template <Sweep Way>
__device__ REAL substitute_across_lanes(REAL value, const Line& factors, REAL reciprocal,
                                        int order) {
#pragma unroll
  for (int step = 0; step < SIDE; ++step) {
    const int k = Way == Sweep::forward ? step : SIDE - 1 - step;
    if (k >= order) continue;
    const REAL x = __shfl_sync(~0U, value * reciprocal, k, SIDE);
    if (Way == Sweep::forward ? lane() > k : lane() < k) value = fma(-factors[k], x, value);
  }
  return value * reciprocal;
}

/// Substitutes in a right-hand side that the lane holds whole.
__device__ void substitute_in_lane(Line& x, Sweep sweep, int order) {
  const GroupStorage& shared = group_storage();
  Line row;
#pragma unroll
  for (int k = 0; k < SIDE; ++k) {
    if (sweep == Sweep::backward || k >= order) break;
    read_line(row, shared.rows[k], k + 1);
    x[k] *= shared.reciprocals[k];
#pragma unroll
    for (int i = k + 1; i < SIDE; ++i) x[i] = fma(-row[i], x[k], x[i]);
  }
  if (sweep == Sweep::forward) return;
#pragma unroll
  for (int k = SIDE - 1; k >= 0; --k) {
    if (k >= order) continue;
    read_line(row, shared.rows[k], k + 1);
#pragma unroll
    for (int i = SIDE - 1; i > k; --i) x[k] = fma(-row[i], x[i], x[k]);
    x[k] *= shared.reciprocals[k];
  }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(small_threads, 4)
    cholesky_small(REAL* a, const __grid_constant__ BatchedPotrfParams params, bool zeroes_other,
                   int* failed_pivots, double* log_determinants) {
  const bool is_inside = group() < params.count;
  const int order = params.order;
  const StoredTriangle stored(params.u.of(a, is_inside ? group() : 0), params.u.strides,
                              is_inside ? order : 0);
  Line column, row;
  stored.load(column);
#pragma unroll
  for (int k = 0; k < SIDE; ++k) {
    if (k >= order) break;
    const REAL diagonal = __shfl_sync(~0U, column[k], k, SIDE);
    const Pivot<REAL> pivot(diagonal, Pivot<REAL>::scale_for(diagonal));
    column[k] = lane() > k ? column[k] * pivot.reciprocal : lane() == k ? pivot.root : 0;
    group_storage().rows[k][lane()] = column[k];
    __syncwarp();
    read_line(row, group_storage().rows[k], k + 1);
#pragma unroll
    for (int i = k + 1; i < SIDE; ++i) column[i] = fma(-row[i], column[k], column[i]);
  }
  stored.store(column, zeroes_other);

  Outcome outcome;
  const REAL root = lane() < order ? group_storage().rows[lane()][lane()] : 1;
  outcome.add_root(lane(), root, log_determinants != nullptr);
  outcome.reduce<SIDE>();
  if (is_inside && lane() == 0) outcome.store(failed_pivots, log_determinants, group());
}

/// A group's job is a slab of SIDE columns of B. With only a few, its lanes share each column.
extern "C" __global__ void __launch_bounds__(small_threads)
    cholesky_substitute_small(REAL* u, REAL* b, const __grid_constant__ SmallSolveParams params) {
  constexpr int max_shared_columns = 2;
  const Size job = group() < params.jobs ? group() : 0;
  const Size matrix = params.slabs == 1 ? job : job / params.slabs;
  const int order = params.order;
  const int rows = group() < params.jobs ? order : 0;
  const MatrixStrides strides = params.b.strides;
  b = params.b.of(b, matrix);

  GroupStorage& shared = group_storage();
  Line line;
  StoredTriangle(params.u.of(u, matrix), params.u.strides, rows).load(line);
  write_column(line);
  const REAL reciprocal = params.unit_diagonal ? 1 : 1 / shared.rows[lane()][lane()];
  shared.reciprocals[lane()] = reciprocal;
  __syncwarp();

  if (params.columns <= max_shared_columns) {
#pragma unroll 1
    for (int c = 0; c < params.columns; ++c) {
      REAL& element = b[lane() * strides.row + c * strides.column];
      REAL value = lane() < rows ? element : 0;
      if (params.sweep != Sweep::backward) {
#pragma unroll
        for (int k = 0; k < SIDE; ++k) line[k] = shared.rows[k][lane()];
        value = substitute_across_lanes<Sweep::forward>(value, line, reciprocal, order);
      }
      if (params.sweep != Sweep::forward) {
        read_line(line, shared.rows[lane()]);
        value = substitute_across_lanes<Sweep::backward>(value, line, reciprocal, order);
      }
      if (lane() < rows) element = value;
    }
    return;
  }

  const Size column = (job - matrix * params.slabs) * SIDE + lane();
  if (column >= params.columns) return;
  b += column * strides.column;
#pragma unroll
  for (int i = 0; i < SIDE; ++i) line[i] = i < rows ? b[i * strides.row] : 0;
  substitute_in_lane(line, params.sweep, order);
#pragma unroll
  for (int i = 0; i < SIDE; ++i) {
    if (i < rows) b[i * strides.row] = line[i];
  }
}
