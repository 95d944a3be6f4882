// The steps of iterative refinement. Each is four launches: two sweeps with the FP32 factor, which
// correct X; the products of a symmetric A with X; and the residual R = B - A X, whose last block
// decides whether the steps go on.
//
// A is read once, in tiles of 64 x 64. A tile above the diagonal gives terms to its own rows and to
// those of its mirror image. Each tile's sums go to `partials`, and are then added in a fixed
// order, so that results repeat. Beside each sum of terms is the sum of their magnitudes, which is
// the scale of the componentwise backward error.

#include "band.cuh"
#include "common/tile_coord.hpp"
#include "few_columns.cuh"

using namespace ptxrt::ops;
using namespace ptxrt::ops::potrf;

namespace {

constexpr double unit_roundoff = 0x1p-53;

/// Raises a magnitude in memory. As bits, a NaN is above every number.
__device__ void raise_to(double& largest, double magnitude) {
  unsigned long long bits = __double_as_longlong(magnitude) & ~(1ULL << 63);
  for (int step = 16; step != 0; step /= 2) bits = max(bits, __shfl_xor_sync(~0U, bits, step));
  if (threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<unsigned long long*>(&largest), bits);
}

/// Reads what raise_to() has left, and zeroes it for the next step.
__device__ double take(double& largest) {
  return __longlong_as_double(atomicExch(reinterpret_cast<unsigned long long*>(&largest), 0));
}

__device__ double warp_max(double value) {
  for (int step = 16; step != 0; step /= 2) value = fmax(value, __shfl_xor_sync(~0U, value, step));
  return value;
}

/// Whether this is the first warp of the last block to get here. The whole block calls it.
__device__ bool arrives_last(unsigned& arrivals) {
  __syncthreads();
  if (threadIdx.x >= 32) return false;
  bool is_last = false;
  if (threadIdx.x == 0) {
    const unsigned last = gridDim.x * gridDim.y - 1;
    __threadfence();
    is_last = atomicInc(&arrivals, last) == last;
    __threadfence();
  }
  __syncwarp();
  return __any_sync(~0U, is_last);
}

/// Records the error after `steps` steps, and tells whether another step can lower it.
///
/// The iteration's own error falls by about the same factor in each step after the first. An error
/// near u that is far above that trend is the rounding of X and of the residual, which stays.
__device__ bool can_fall(ErrorHistory& history, double error, unsigned steps) {
  const auto [last, earlier] = history;
  history = {error, last};
  if (steps == 1) return true;
  const bool is_rounding =
      steps > 2 && error <= 2 * unit_roundoff && error * earlier > 8 * last * last;
  return error < last / 2 && !is_rounding;
}

/// The stop test, on the largest backward errors among the columns. A warp calls it, with a lane
/// for each column. A failed pivot makes X NaN, which stops the steps too.
__device__ void judge(RefineState& state, bool follows_step, const RefineParams& params) {
  ResidualNorms own{};
  if (threadIdx.x < params.columns) {
    ResidualNorms& norms = state.norms[threadIdx.x];
    own = {take(norms.residual), take(norms.scale), take(norms.componentwise)};
    state.exponents[threadIdx.x] = own.residual == 0 ? 0 : ilogb(own.residual);
  }
  const bool is_finite = __all_sync(~0U, isfinite(own.residual) && isfinite(own.scale));
  const double normwise = warp_max(own.residual == 0 ? 0 : own.residual / own.scale);
  const double componentwise = warp_max(own.componentwise);
  if (threadIdx.x != 0) return;

  const unsigned steps = state.progress.steps + follows_step;
  bool goes_on = is_finite;
  if (follows_step) {
    const bool normwise_can_fall = can_fall(state.normwise, normwise, steps);
    const bool componentwise_can_fall = can_fall(state.componentwise, componentwise, steps);
    goes_on = is_finite && (normwise_can_fall || componentwise_can_fall) &&
              componentwise > unit_roundoff / 4 && steps < max_refinement_steps;
  }
  const double allowed = (sqrt(static_cast<double>(params.order)) + 2) * unit_roundoff;
  state.progress = {steps, !goes_on, !goes_on && is_finite && normwise <= allowed};
}

/// One of the two substitutions of a step, in place in `correction`. The forward one starts from
/// the scaled residual, and the backward one, which counts rows from the last, adds its result to
/// X.
template <int Columns>
__device__ void sweep(float* factor, float* correction, unsigned* scratch, const double* residual,
                      double* x, const RefineState& state, const TrsmParams& params,
                      bool is_backward) {
  __shared__ FewColumnsStorage<float, Columns> shared;
  if (state.progress.has_stopped) return;
  const unsigned tile = BlockSync(shared.broadcast).take_ticket(scratch);
  const auto for_each_element = [&](auto visit) {
    const unsigned i = threadIdx.x % tile_side;
    const Size row = Size{tile} * tile_side + i;
    if (row >= params.order) return;
#pragma unroll 1
    for (unsigned c = threadIdx.x / tile_side; c < params.columns; c += tile_threads / tile_side)
      visit(i, c, c * params.order + (is_backward ? params.order - 1 - row : row));
  };

  if (!is_backward) {
    for_each_element([&](unsigned, unsigned c, Size at) {
      correction[at] = scalbn(residual[at], -state.exponents[c]);
    });
    __syncthreads();
  }
  FewColumnsCta<float, Columns>(shared, factor, correction, scratch, params, TrsmJob(params, tile))
      .solve();
  if (is_backward) {
    for_each_element([&](unsigned i, unsigned c, Size at) {
      const double before = state.progress.steps == 0 ? 0 : x[at];
      x[at] = before + scalbn(double{shared.own[c][i]}, state.exponents[c]);
    });
  }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(256)
    refine_narrow(float* to, double* from, const __grid_constant__ BandParams params) {
  act_on_band(to, from, params);
}

/// The grid is the square of tiles. `partials` has the order's values for each column of X and each
/// column of tiles.
extern "C" __global__ void __launch_bounds__(2 * tile_side)
    refine_products(const double* a, const double* x, double2* partials, const RefineState* state,
                    const __grid_constant__ RefineParams params) {
  __shared__ double tile[tile_side][tile_side + 1];
  __shared__ double factors[2][tile_side];

  // The tile is taken as memory holds it, so it is one of the lower triangle if that is the stored
  // one.
  const bool is_upper = params.a.column == 1;
  const Size pitch = is_upper ? params.a.row : params.a.column;
  const TileCoord coord{blockIdx.y, blockIdx.x};
  if (is_upper ? coord.column < coord.row : coord.row < coord.column) return;
  if (state->progress.has_stopped) return;
  const unsigned side = threadIdx.x / tile_side;
  const unsigned own = threadIdx.x % tile_side;
  const Size column = Size{coord.column} * tile_side + own;
  double values[tile_side / 2];
#pragma unroll
  for (unsigned i = 0; i < tile_side / 2; ++i) {
    const Size row = Size{coord.row} * tile_side + 2 * i + side;
    const bool is_stored = is_upper ? row <= column : column <= row;
    values[i] = is_stored && max(row, column) < params.order ? a[row * pitch + column] : 0;
  }
#pragma unroll
  for (unsigned i = 0; i < tile_side / 2; ++i) tile[2 * i + side][own] = values[i];

  // Half of the threads sum along the rows, and half down the columns.
  const bool is_diagonal = coord.row == coord.column;
  if (is_diagonal) {
    __syncthreads();
    for (unsigned i = side; i < tile_side; i += 2) {
      if (is_upper ? i < own : own < i) tile[own][i] = tile[i][own];
    }
  }
  const unsigned terms_tile = side == 0 ? coord.column : coord.row;
  const Size term = Size{terms_tile} * tile_side + own;
  const Size result = Size{side == 0 ? coord.row : coord.column} * tile_side + own;
  const double* line = side == 0 ? tile[own] : &tile[0][own];
  const unsigned step = side == 0 ? 1 : tile_side + 1;
  for (unsigned c = 0; c < params.columns; ++c) {
    __syncthreads();
    factors[side][own] = term < params.order ? x[c * params.order + term] : 0;
    __syncthreads();
    double2 sums[2] = {};
#pragma unroll 16
    for (unsigned k = 0; k < tile_side; ++k) {
      sums[k % 2].x = fma(line[k * step], factors[side][k], sums[k % 2].x);
      sums[k % 2].y = fma(fabs(line[k * step]), fabs(factors[side][k]), sums[k % 2].y);
    }
    if (result < params.order && !(is_diagonal && side == 1)) {
      partials[(Size{c} * gridDim.x + terms_tile) * params.order + result] = {
          sums[0].x + sums[1].x, sums[0].y + sums[1].y};
    }
  }
}

/// Subtracts `tiles` partials from each element of B, keeping the rounding errors (TwoSum).
/// With no tiles, it prepares the first step. blockIdx.y is the column. It also zeroes the sweeps'
/// `scratch`.
extern "C" __global__ void __launch_bounds__(tile_side, 1)
    refine_residual(const double* b, const double2* partials, unsigned tiles, double* residual,
                    unsigned* scratch, RefineState* state,
                    const __grid_constant__ RefineParams params) {
  if (state->progress.has_stopped) return;
  const Size row = Size{blockIdx.x} * blockDim.x + threadIdx.x;
  const unsigned c = blockIdx.y;
  const Size threads = Size{gridDim.x} * blockDim.x;
  for (Size i = c * threads + row; i < params.scratch_words; i += gridDim.y * threads)
    scratch[i] = 0;

  double sum = 0, scale = 0;
  if (row < params.order) {
    sum = b[row * params.b.row + c * params.b.column];
    scale = fabs(sum);
    double lost = 0;
    constexpr unsigned loads_in_flight = 16;
    for (unsigned first = 0; first < tiles; first += loads_in_flight) {
      double2 loaded[loads_in_flight];
#pragma unroll
      for (unsigned i = 0; i < loads_in_flight; ++i) {
        const unsigned t = first + i;
        loaded[i] = t < tiles ? partials[(Size{c} * tiles + t) * params.order + row] : double2{};
      }
#pragma unroll
      for (const double2 partial : loaded) {
        const double next = sum - partial.x;
        const double taken = next - sum;
        lost += (sum - (next - taken)) - (partial.x + taken);
        sum = next;
        scale += partial.y;
      }
    }
    sum += lost;
    residual[c * params.order + row] = sum;
  }
  ResidualNorms& norms = state->norms[c];
  raise_to(norms.residual, sum);
  raise_to(norms.scale, scale);
  raise_to(norms.componentwise, sum == 0 ? 0 : sum / scale);
  if (arrives_last(state->arrivals)) judge(*state, tiles != 0, params);
}

extern "C" __global__ void __launch_bounds__(tile_threads)
    refine_sweep_one(float* factor, float* correction, unsigned* scratch, const double* residual,
                     double* x, const RefineState* state, const __grid_constant__ TrsmParams params,
                     bool is_backward) {
  sweep<1>(factor, correction, scratch, residual, x, *state, params, is_backward);
}

extern "C" __global__ void __launch_bounds__(tile_threads)
    refine_sweep_few(float* factor, float* correction, unsigned* scratch, const double* residual,
                     double* x, const RefineState* state, const __grid_constant__ TrsmParams params,
                     bool is_backward) {
  sweep<few_columns>(factor, correction, scratch, residual, x, *state, params, is_backward);
}

/// Copies X to B if it is refined. blockIdx.y is the column, and each output may be null.
extern "C" __global__ void refine_finish(double* b, const double* x, const RefineState* state,
                                         int* refined, int* steps,
                                         const __grid_constant__ RefineParams params) {
  const RefineProgress progress = state->progress;
  const Size row = Size{blockIdx.x} * blockDim.x + threadIdx.x;
  const unsigned c = blockIdx.y;
  if (progress.is_refined && row < params.order)
    b[row * params.b.row + c * params.b.column] = x[c * params.order + row];
  if (row != 0 || c != 0) return;
  if (refined != nullptr) *refined = progress.is_refined;
  if (steps != nullptr) *steps = progress.steps;
}
