// The FP64 side of iterative refinement: the residual R = B - A X of a symmetric A, and the
// conversions to and from FP32.
//
// A is read once, in tiles of 64 x 64. A tile above the diagonal gives terms to its own rows and to
// those of its mirror image. Each tile's sums go to `partials`, and are then added in a fixed
// order, so that results repeat. Beside each sum of terms is the sum of their magnitudes, which is
// the scale of the componentwise backward error.

#include "band.cuh"
#include "common/tile_order.cuh"

using namespace ptxrt::ops;
using namespace ptxrt::ops::potrf;

namespace {

/// Raises a magnitude in memory. As bits, a NaN is above every number.
__device__ void raise_to(double& largest, double magnitude) {
  unsigned long long bits = __double_as_longlong(magnitude) & ~(1ULL << 63);
  for (int step = 16; step != 0; step /= 2) bits = max(bits, __shfl_xor_sync(~0U, bits, step));
  if (threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<unsigned long long*>(&largest), bits);
}

/// The power of two that a column's residual is divided by, to keep it within FP32's range.
__device__ int exponent_of(const ResidualNorms& norms) {
  return norms.residual == 0 ? 0 : ilogb(norms.residual);
}

}  // namespace

extern "C" __global__ void __launch_bounds__(256)
    refine_narrow(float* to, double* from, const __grid_constant__ BandParams params) {
  act_on_band(to, from, params);
}

/// The grid is the square of tiles. `partials` has the order's values for each column of X and each
/// column of tiles.
extern "C" __global__ void __launch_bounds__(2 * tile_side)
    refine_products(const double* a, const double* x, double2* partials,
                    const __grid_constant__ RefineParams params) {
  __shared__ double tile[tile_side][tile_side + 1];
  __shared__ double factors[2][tile_side];

  // The tile is taken as memory holds it, so it is one of the lower triangle if that is the stored
  // one.
  const bool is_upper = params.a.column == 1;
  const Size pitch = is_upper ? params.a.row : params.a.column;
  const TileCoord coord{blockIdx.y, blockIdx.x};
  if (is_upper ? coord.column < coord.row : coord.row < coord.column) return;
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
/// blockIdx.y is the column, and `norms` start as zeros.
extern "C" __global__ void __launch_bounds__(64)
    refine_residual(const double* b, const double2* partials, unsigned tiles, double* residual,
                    ResidualNorms* norms, const __grid_constant__ RefineParams params) {
  const Size row = Size{blockIdx.x} * blockDim.x + threadIdx.x;
  const unsigned c = blockIdx.y;
  double sum = 0, scale = 0;
  if (row < params.order) {
    sum = b[row * params.b.row + c * params.b.column];
    scale = fabs(sum);
    double lost = 0;
#pragma unroll 16
    for (unsigned t = 0; t < tiles; ++t) {
      const double2 partial = partials[(Size{c} * tiles + t) * params.order + row];
      const double next = sum - partial.x;
      const double taken = next - sum;
      lost += (sum - (next - taken)) - (partial.x + taken);
      sum = next;
      scale += partial.y;
    }
    sum += lost;
    residual[c * params.order + row] = sum;
  }
  raise_to(norms[c].residual, sum);
  raise_to(norms[c].scale, scale);
  raise_to(norms[c].componentwise, sum == 0 ? 0 : sum / scale);
}

/// Scales the residual, and rounds it to FP32.
extern "C" __global__ void refine_round(const double* residual, const ResidualNorms* norms,
                                        float* correction, Size order) {
  const Size row = Size{blockIdx.x} * blockDim.x + threadIdx.x;
  const Size at = blockIdx.y * order + row;
  if (row < order) correction[at] = scalbn(residual[at], -exponent_of(norms[blockIdx.y]));
}

/// Adds the correction to X, with the residual's scale undone.
extern "C" __global__ void refine_correct(const float* correction, const ResidualNorms* norms,
                                          double* x, Size order) {
  const Size row = Size{blockIdx.x} * blockDim.x + threadIdx.x;
  const Size at = blockIdx.y * order + row;
  if (row < order) x[at] += scalbn(double{correction[at]}, exponent_of(norms[blockIdx.y]));
}
