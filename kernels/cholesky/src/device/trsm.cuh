// TRSM: solves Vᵀ X = B in place for an upper triangular V, as blocked.cuh does for the tiles right
// of the diagonal. With V = U that is the first half of a Cholesky solve (POTRS). The second half,
// U X = B, is the same solve with the rows and columns of Uᵀ in reverse order.
//
// Parameters: REAL, and MATH, which names a gemm::Math.
#pragma once

#include "panel.cuh"
#include "trsv.cuh"

using namespace ptxrt::ops;
using namespace ptxrt::ops::potrf;

extern "C" __global__ void __launch_bounds__(tile_threads, 2)
    cholesky_substitute(REAL* v, REAL* b, unsigned* counters,
                        const __grid_constant__ TrsmParams params) {
  extern __shared__ __align__(1024) unsigned char memory[];
  PanelCta<REAL, Math::MATH>(memory).solve(v, b, params, {counters, counters + 1, nullptr});
}

/// The solve for one right-hand side, with a block for each 64 of its values. `handoff` starts as
/// zeros.
extern "C" __global__ void __launch_bounds__(tile_threads)
    cholesky_substitute_one(REAL* v, REAL* b, unsigned* tickets, Four<REAL>* handoff,
                            const __grid_constant__ TrsmParams params) {
  __shared__ SharedStorage<REAL> shared;
  const unsigned row = BlockSync(shared.broadcast).take_ticket(tickets);
  const TiledMatrix<REAL> tiles{v, params.order, params.order, params.v};
  TrsvCta<REAL>(shared, tiles, handoff).solve(row, b, params.b_row_stride);
}
