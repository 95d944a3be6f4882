// The passes around a factorisation or a product, which only memory bounds.
//
// Parameter: REAL.

#include "band.cuh"
#include "outcome.cuh"

using namespace ptxrt::ops;
using namespace ptxrt::ops::potrf;

extern "C" __global__ void __launch_bounds__(256)
    cholesky_band(REAL* to, REAL* from, const __grid_constant__ BandParams params) {
  act_on_band(to, from, params);
}

/// A warp sums the squares of one row of an upper triangular X, into the diagonal of X Xᵀ. The
/// batch's rows follow each other in `x`.
extern "C" __global__ void __launch_bounds__(256)
    cholesky_row_squares(const REAL* x, Size pitch, REAL* product,
                         const __grid_constant__ BatchedPotrfParams params) {
  const Size line = (Size{blockIdx.x} * blockDim.x + threadIdx.x) / 32;
  const Size row = line % params.order;
  if (line >= params.count * params.order) return;
  REAL sum = 0;
#pragma unroll 8
  for (Size j = row + 1 + threadIdx.x % 32; j < params.order; j += 32)
    sum = fma(x[line * pitch + j], x[line * pitch + j], sum);
  for (int step = 16; step != 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  if (threadIdx.x % 32 != 0) return;
  const REAL first = x[line * pitch + row];  // Often the largest by far, so it is added last.
  params.u.of(product,
              line / params.order)[row * (params.u.strides.row + params.u.strides.column)] =
      fma(first, first, sum);
}

/// A block reads the diagonal of one factor.
extern "C" __global__ void __launch_bounds__(1024)
    cholesky_outcome(const REAL* u, const __grid_constant__ BatchedPotrfParams params,
                     int* failed_pivots, double* log_determinants) {
  __shared__ unsigned warp_pivots[32];
  __shared__ double warp_sums[32];
  u = params.u.of(u, blockIdx.x);
  Outcome outcome;
  for (unsigned i = threadIdx.x; i < params.order; i += blockDim.x) {
    outcome.add_root(i, u[i * (params.u.strides.row + params.u.strides.column)],
                     log_determinants != nullptr);
  }
  outcome.reduce<32>();
  if (threadIdx.x % 32 == 0) {
    warp_pivots[threadIdx.x / 32] = outcome.failed_pivot;
    warp_sums[threadIdx.x / 32] = outcome.log_sum;
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned warp = 1; warp < blockDim.x / 32; ++warp)
    outcome.add({warp_pivots[warp], warp_sums[warp]});
  outcome.store(failed_pivots, log_determinants, blockIdx.x);
}
