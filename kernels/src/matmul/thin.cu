// C = alpha A B + beta C where A has at most FEW rows or B at most FEW columns, as for a matrix and
// a vector. The long operand is read once, so this is bound by memory and needs no staging.
//
// A block's threads stand in a grid of lines by depth, with neighbours along whichever is
// contiguous in memory. Each keeps 4 x FEW chains of fused multiply-adds over its share of K, and a
// tree adds those up. The error is at most K u |A||B|, and Inf and NaN land where IEEE arithmetic
// puts them.
//
// Parameters: REAL and FEW.

#include "sum_parts.cuh"
#include "thin_layout.hpp"

using namespace ptxrt::gemm;

namespace {

constexpr unsigned own_lines = thin_lines_per_thread;
using Sums = REAL[own_lines][FEW];

struct Lines {
  const REAL* values;
  Size count;
  Strides strides;

  /// Lines past the end repeat the last, whose sums are never stored.
  __device__ const REAL* start(Size line, Size depth) const {
    return values + min(line, count - 1) * strides.line + depth * strides.depth;
  }
};

/// Adds the products at every `step`-th depth from `first` up to `end`.
__device__ void add_products(Sums& sums, const Lines& many, const Lines& few, Size line,
                             unsigned line_step, Size first, Size end, unsigned step) {
  const REAL* of_many[own_lines];
  const REAL* of_few[FEW];
#pragma unroll
  for (unsigned i = 0; i < own_lines; ++i) of_many[i] = many.start(line + i * line_step, 0);
#pragma unroll
  for (unsigned j = 0; j < FEW; ++j) of_few[j] = few.start(j, 0);
  // All of a batch is on its way before any of it is used. What is read once should leave L2 first.
  constexpr unsigned batch = 4;
  for (Size k = first; k < end; k += batch * step) {
    REAL x[batch][own_lines], y[batch][FEW];
#pragma unroll
    for (unsigned s = 0; s < batch; ++s) {
      const Size depth = k + s * step;
#pragma unroll
      for (unsigned i = 0; i < own_lines; ++i)
        x[s][i] = depth < end ? __ldcs(of_many[i] + depth * many.strides.depth) : 0;
#pragma unroll
      for (unsigned j = 0; j < FEW; ++j)
        y[s][j] = depth < end ? __ldg(of_few[j] + depth * few.strides.depth) : 0;
    }
#pragma unroll
    for (unsigned s = 0; s < batch; ++s) {
#pragma unroll
      for (unsigned i = 0; i < own_lines * FEW; ++i)
        sums[i / FEW][i % FEW] = fma(x[s][i / FEW], y[s][i % FEW], sums[i / FEW][i % FEW]);
    }
  }
}

/// Leaves the total in the thread of `lane` 0. Lanes are `spacing` threads apart.
__device__ void add_up(Sums& sums, unsigned lane, unsigned lanes, unsigned spacing) {
  __shared__ REAL handed[own_lines * FEW][thin_threads];
  for (unsigned half = lanes / 2; half != 0; half /= 2) {
    const unsigned apart = half * spacing;
    if (apart >= 32 && lane >= half && lane < 2 * half) {
#pragma unroll
      for (unsigned i = 0; i < own_lines * FEW; ++i)
        handed[i][threadIdx.x] = sums[i / FEW][i % FEW];
    }
    if (apart >= 32) __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < own_lines * FEW; ++i) {
      REAL& sum = sums[i / FEW][i % FEW];
      if (apart < 32) {
        sum += __shfl_down_sync(~0U, sum, apart);
      } else if (lane < half) {
        sum += handed[i][threadIdx.x + apart];
      }
    }
  }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(thin_threads, 2)
    matmul(const REAL* a, const REAL* b, REAL* c, REAL* parts, const Problem problem,
           const ThinLayout layout) {
  const Lines rows{a, problem.m, problem.a};
  const Lines columns{b, problem.n, problem.b};
  const Lines many = layout.a_is_long ? rows : columns;
  const Lines few = layout.a_is_long ? columns : rows;

  const unsigned line_lanes = layout.line_lanes;
  const unsigned depth_lanes = thin_threads / line_lanes;
  const bool along_depth = many.strides.depth == 1;
  const unsigned depth_lane = along_depth ? threadIdx.x % depth_lanes : threadIdx.x / line_lanes;
  const unsigned line_lane = along_depth ? threadIdx.x / depth_lanes : threadIdx.x % line_lanes;
  const Size line = Size{blockIdx.x} * line_lanes * own_lines + line_lane;

  const auto range = DepthRange::part_of(problem.k, depth_lanes);
  Sums sums = {};
  add_products(sums, many, few, line, line_lanes, range.first + depth_lane,
               range.first + range.count, depth_lanes);
  add_up(sums, depth_lane, depth_lanes, along_depth ? 1 : line_lanes);
  if (depth_lane != 0) return;

  const auto output = Output(c, problem).or_part_of(parts);
#pragma unroll
  for (unsigned i = 0; i < own_lines * FEW; ++i) {
    const Size of_many = line + i / FEW * line_lanes;
    const Size of_few = i % FEW;
    output.store(layout.a_is_long ? of_many : of_few, layout.a_is_long ? of_few : of_many,
                 sums[i / FEW][i % FEW]);
  }
}
