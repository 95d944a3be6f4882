// C = alpha A B + beta C where A has at most FEW rows or B at most FEW columns, as in GEMV. The
// long operand is read once, so the kernel is memory-bound and needs no staging.
//
// A block's threads form a grid over the long operand's rows and K, with adjacent threads along
// whichever is contiguous in memory. Each keeps 4 x FEW chains of fused multiply-adds over its
// share of K, and a tree reduction adds them. The error is at most K u |A||B|, and Inf and NaN
// appear where IEEE arithmetic puts them.
//
// Parameters: REAL and FEW.

#include "gemm/k_range.cuh"
#include "split_k_reduce.cuh"
#include "thin_layout.hpp"

using namespace ptxrt::ops;
using namespace ptxrt::ops::gemm;

namespace {

constexpr unsigned own_rows = thin_rows_per_thread;

using Sums = REAL[own_rows][FEW];

struct OperandView {
  const REAL* values;
  Size count;
  Strides strides;

  /// Rows past the end repeat the last row. Their sums are never stored.
  __device__ const REAL* start(Size mn, Size k_index) const {
    return values + min(mn, count - 1) * strides.mn + k_index * strides.k;
  }
};

/// Accumulates the products at every `step`-th k from `first` up to `end`, for the first `Rows` of
/// the thread's rows.
template <unsigned Rows>
__device__ void add_products(Sums& sums, const OperandView& long_operand,
                             const OperandView& short_operand, Size mn, unsigned mn_step,
                             Size first, Size end, unsigned step) {
  const REAL* of_long[Rows];
  const REAL* of_short[FEW];
#pragma unroll
  for (unsigned i = 0; i < Rows; ++i) of_long[i] = long_operand.start(mn + i * mn_step, 0);
#pragma unroll
  for (unsigned j = 0; j < FEW; ++j) of_short[j] = short_operand.start(j, 0);
  // All loads of a batch are issued before any is used. The long operand is read only once, so it
  // is loaded as evict-first.
  constexpr unsigned batch = 16 / Rows;
  for (Size k = first; k < end; k += batch * step) {
    REAL x[batch][Rows], y[batch][FEW];
#pragma unroll
    for (unsigned s = 0; s < batch; ++s) {
      const Size k_index = k + s * step;
#pragma unroll
      for (unsigned i = 0; i < Rows; ++i)
        x[s][i] = k_index < end ? __ldcs(of_long[i] + k_index * long_operand.strides.k) : 0;
#pragma unroll
      for (unsigned j = 0; j < FEW; ++j)
        y[s][j] = k_index < end ? __ldg(of_short[j] + k_index * short_operand.strides.k) : 0;
    }
#pragma unroll
    for (unsigned s = 0; s < batch; ++s) {
#pragma unroll
      for (unsigned i = 0; i < Rows * FEW; ++i)
        sums[i / FEW][i % FEW] = fma(x[s][i / FEW], y[s][i % FEW], sums[i / FEW][i % FEW]);
    }
  }
}

/// Reduces the sums of `threads` threads that are `spacing` apart, into the first of them.
__device__ void reduce(Sums& sums, unsigned thread, unsigned threads, unsigned spacing) {
  __shared__ REAL exchanged[own_rows * FEW][thin_threads];
  for (unsigned half = threads / 2; half != 0; half /= 2) {
    const unsigned distance = half * spacing;
    if (distance >= 32 && thread >= half && thread < 2 * half) {
#pragma unroll
      for (unsigned i = 0; i < own_rows * FEW; ++i)
        exchanged[i][threadIdx.x] = sums[i / FEW][i % FEW];
    }
    if (distance >= 32) __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < own_rows * FEW; ++i) {
      REAL& sum = sums[i / FEW][i % FEW];
      if (distance < 32) {
        sum += __shfl_down_sync(~0U, sum, distance);
      } else if (thread < half) {
        sum += exchanged[i][threadIdx.x + distance];
      }
    }
  }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(thin_threads, thin_blocks_per_sm(FEW * sizeof(REAL)))
    matmul(const REAL* a, const REAL* b, REAL* c, REAL* partials, const GemmParams params,
           const ThinLayout layout, Size slice_k) {
  const unsigned product = params.batch.count == 1 ? 0 : blockIdx.x / layout.blocks;
  const OperandView rows{params.batch.a.of(a, product), params.m, params.a};
  const OperandView columns{params.batch.b.of(b, product), params.n, params.b};
  const OperandView long_operand = layout.a_is_long ? rows : columns;
  const OperandView short_operand = layout.a_is_long ? columns : rows;

  const unsigned mn_threads = layout.mn_threads;
  const unsigned k_threads = thin_threads / mn_threads;
  const bool k_major = long_operand.strides.k == 1;
  const unsigned k_thread = k_major ? threadIdx.x % k_threads : threadIdx.x / mn_threads;
  const unsigned mn_thread = k_major ? threadIdx.x / k_threads : threadIdx.x % mn_threads;
  const Size mn = Size{blockIdx.x - product * layout.blocks} * mn_threads * own_rows + mn_thread;

  const auto range = KRange::slice(params.k, slice_k, blockIdx.y);
  Sums sums = {};
  const Size first = range.first + k_thread;
  const Size end = range.first + range.count;
  if (FEW == 1 && long_operand.count == 1) {  // A dot product.
    add_products<1>(sums, long_operand, short_operand, mn, mn_threads, first, end, k_threads);
  } else {
    add_products<own_rows>(sums, long_operand, short_operand, mn, mn_threads, first, end,
                           k_threads);
  }
  reduce(sums, k_thread, k_threads, k_major ? 1 : mn_threads);
  if (k_thread != 0) return;

  const auto epilogue = Epilogue<REAL>::of_slice(c, partials, params, product);
#pragma unroll
  for (unsigned i = 0; i < own_rows * FEW; ++i) {
    const Size of_long = mn + i / FEW * mn_threads;
    const Size of_short = i % FEW;
    epilogue.store(layout.a_is_long ? of_long : of_short, layout.a_is_long ? of_short : of_long,
                   sums[i / FEW][i % FEW]);
  }
}
