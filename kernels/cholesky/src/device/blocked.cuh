// Blocked Cholesky (POTRF): A = UᵀU in place, by panels of rows. One launch of `cholesky` factors a
// whole panel, which may be the whole matrix. On Hopper, `cholesky_update` then applies the panel
// to the trailing matrix (SYRK). For look-ahead, the next panel's launch overlaps that update, and
// takes each row as soon as it is up to date.
//
// Each element of U is its element of A, less a sum of products, over a pivot. Nothing else is
// computed, so the textbook's bound holds: UᵀU - A is within about n u sqrt(a_ii a_jj). A pivot
// that is not positive and finite leaves NaN on the diagonal, and never keeps a block waiting.
//
// Parameters: REAL, and MATH, which names a gemm::Math.
#pragma once

#include "common/dependent_launch.cuh"
#include "panel.cuh"
#include "syrk.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::potrf;

constexpr Math math = Math::MATH;

/// Zeroes the counters and the hand-off, 16 bytes per thread, and computes the columns' exponents
/// for the FP16 split.
extern "C" __global__ void cholesky_begin(const REAL* a, size_t n, size_t pitch, uint4* zeros,
                                          size_t zero_count, int* exponents,
                                          size_t exponent_count) {
  let_next_kernel_start();
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < zero_count) zeros[i] = {};
  if (math == Math::split && i < exponent_count)
    exponents[i] =
        split::scale_exponent(__float_as_uint(i < n ? sqrtf(fabsf(a[i * (pitch + 1)])) : 1));
}

extern "C" __global__ void __launch_bounds__(tile_threads, 2)
    cholesky(REAL* a, const __grid_constant__ Panel panel) {
  extern __shared__ __align__(1024) unsigned char memory[];
  if (panel.progress.updated == nullptr) wait_for_previous_kernel();
  PanelCta<REAL, math>(memory).factor(a, panel);
  wait_for_previous_kernel();  // Whatever follows this launch must also follow the SYRK.
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
extern "C" __global__ void __launch_bounds__(syrk_threads, 1)
    cholesky_update(REAL* a, const __grid_constant__ Panel panel,
                    const __grid_constant__ Panel next) {
  extern __shared__ __align__(1024) unsigned char memory[];
  wait_for_previous_kernel();
  let_next_kernel_start();
  syrk(a, panel, next, memory);
}
#endif
