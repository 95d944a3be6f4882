// A = UᵀU in place, by bands of rows. One launch of `cholesky` factors a whole band, which may be
// the whole matrix; on Hopper `cholesky_update` then subtracts the band from the rest. The next
// band's launch starts beside that update, and takes each row as soon as it is up to date.
//
// Each element of U is its element of A, less a sum of products, over a pivot. Nothing else is
// computed, so the textbook's bound holds: UᵀU - A is within about n u sqrt(a_ii a_jj). A pivot
// that is not positive and finite leaves NaN on the diagonal, and no block waits on a value.
//
// Parameters: REAL, and the ENGINE of layout.hpp.
#pragma once

#include "../dependent_launch.cuh"
#include "panel.cuh"
#include "update.cuh"

using namespace ptxrt;
using namespace ptxrt::potrf;

constexpr Engine engine = Engine::ENGINE;

/// A thread for each 16 bytes that start as zeros, and for each of the exponents if there are any.
extern "C" __global__ void cholesky_begin(const REAL* a, size_t n, size_t pitch, uint4* zeros,
                                          size_t zero_count, int* exponents,
                                          size_t exponent_count) {
  let_next_kernel_start();
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < zero_count) zeros[i] = {};
  if (engine == Engine::split && i < exponent_count)
    exponents[i] =
        split::scale_exponent(__float_as_uint(i < n ? sqrtf(fabsf(a[i * (pitch + 1)])) : 1));
}

extern "C" __global__ void __launch_bounds__(tile_threads, 2)
    cholesky(REAL* a, const __grid_constant__ Band band) {
  extern __shared__ __align__(1024) unsigned char memory[];
  if (band.progress.updated == nullptr) wait_for_previous_kernel();
  Worker<REAL, engine>(memory).factor(a, band);
  wait_for_previous_kernel();  // Whatever follows this launch must follow the update too.
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
extern "C" __global__ void __launch_bounds__(split::product_threads, 1)
    cholesky_update(REAL* a, const __grid_constant__ Band band, const __grid_constant__ Band next) {
  extern __shared__ __align__(1024) unsigned char memory[];
  wait_for_previous_kernel();
  let_next_kernel_start();
  update(a, band, next, memory);
}
#endif
