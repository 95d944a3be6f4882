// Adds up the parts of a product whose K was shared out, always in the same order.
#pragma once

#include "../dependent_launch.cuh"
#include "output.cuh"

/// A block takes blockDim.x elements; its rows of threads take the parts in turn.
extern "C" __global__ void __launch_bounds__(256)
    matmul_sum(const REAL* parts, unsigned count, REAL* c, const ptxrt::gemm::Problem problem) {
  __shared__ REAL sums[256];
  const size_t elements = problem.m * problem.n;
  const size_t element = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  ptxrt::wait_for_previous_kernel();

  REAL sum = 0;
#pragma unroll 4
  for (unsigned part = threadIdx.y; part < count && element < elements; part += blockDim.y) {
    sum += parts[part * elements + element];
  }
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (unsigned rows = blockDim.y / 2; rows != 0; rows /= 2) {
    if (threadIdx.y < 2 * rows) sums[thread] = sum;
    __syncthreads();
    if (threadIdx.y < rows) sum += sums[thread + rows * blockDim.x];
    __syncthreads();
  }
  if (threadIdx.y != 0) return;
  ptxrt::gemm::Output(c, problem).store(element / problem.n, element % problem.n, sum);
}
