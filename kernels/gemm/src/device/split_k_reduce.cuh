// The split-K reduction: adds the partials in a fixed order, and runs the epilogue.
#pragma once

#include "common/dependent_launch.cuh"
#include "gemm/epilogue.cuh"

/// A block takes blockDim.x elements of the batch's C. Its rows of threads take the slices in turn.
extern "C" __global__ void __launch_bounds__(256)
    matmul_sum(const REAL* partials, unsigned slices, REAL* c,
               const ptxrt::ops::gemm::GemmParams params) {
  __shared__ REAL sums[256];
  const size_t elements = params.batch.count * params.m * params.n;
  const size_t element = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  ptxrt::wait_for_previous_kernel();

  // With many slices the time is that of the loads' latency, so several are in flight at once.
  constexpr unsigned in_flight = 8;
  REAL sum = 0;
  const REAL* partial = partials + threadIdx.y * elements + element;
  for (unsigned slice = threadIdx.y; slice < slices && element < elements;) {
    REAL addends[in_flight];
#pragma unroll
    for (REAL& addend : addends) {
      addend = slice < slices ? *partial : 0;
      slice += blockDim.y;
      partial += blockDim.y * elements;
    }
#pragma unroll
    for (const REAL addend : addends) sum += addend;
  }
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (unsigned rows = blockDim.y / 2; rows != 0; rows /= 2) {
    if (threadIdx.y < 2 * rows) sums[thread] = sum;
    __syncthreads();
    if (threadIdx.y < rows) sum += sums[thread + rows * blockDim.x];
    __syncthreads();
  }
  if (threadIdx.y != 0 || element >= elements) return;
  const size_t row = element / params.n;
  ptxrt::ops::gemm::Epilogue(params.batch.c.of(c, row / params.m), params)
      .store(row % params.m, element % params.n, sum);
}
