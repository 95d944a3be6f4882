// Batched POTRF and TRSM in tiles of 64 x 64, with the arithmetic of blocked.cuh and any strides.
//
// TRSM solves Vᵀ X = B in place for an upper triangular V. With V = U that is the first half of a
// Cholesky solve (POTRS). The second half, U X = B, is the same solve with the rows and columns of
// Uᵀ in reverse order. The FP16 split is not used, because it needs a bound on the values in
// advance, and right-hand sides have none.
//
// Parameters: REAL, and MATH, which names a gemm::Math. `counters` start as zeros.
#pragma once

#include "panel.cuh"
#include "slab_solver.cuh"

using namespace ptxrt::ops;
using namespace ptxrt::ops::potrf;

constexpr int blocks_per_sm = batched_blocks_per_sm(data_type_of<REAL>);

extern "C" __global__ void __launch_bounds__(tile_threads, blocks_per_sm)
    cholesky_batched(REAL* a, unsigned* counters,
                     const __grid_constant__ BatchedPotrfParams params) {
  extern __shared__ __align__(1024) unsigned char memory[];
  PanelCta<REAL, Math::MATH>(memory).factor_batch(a, params, counters);
}

extern "C" __global__ void __launch_bounds__(tile_threads, blocks_per_sm)
    cholesky_substitute(REAL* v, REAL* b, unsigned* counters,
                        const __grid_constant__ TrsmParams params) {
  extern __shared__ __align__(1024) unsigned char memory[];
  PanelCta<REAL, Math::MATH>(memory).solve(v, b, params, counters);
}

/// A block for each job.
extern "C" __global__ void __launch_bounds__(tile_threads, blocks_per_sm)
    cholesky_substitute_slab(REAL* v, REAL* b, const __grid_constant__ TrsmParams params) {
  extern __shared__ __align__(1024) unsigned char memory[];
  const TrsmJob job(params, blockIdx.x);
  const TrsmMatrices<REAL> matrices(v, b, params, job.matrix);
  SlabSolver<REAL, Math::MATH>(matrices.v, matrices.b, job.slab, memory)
      .solve(params.unit_diagonal);
}
