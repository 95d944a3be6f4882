// Solves Vᵀ X = B in place for an upper triangular V, as blocked.cuh does for the tiles right of
// the diagonal. That is the first half of a solve; the second, U X = B, is the same with the rows
// and the columns of Uᵀ taken backwards.
//
// Parameters: REAL, and the ENGINE of layout.hpp.
#pragma once

#include "panel.cuh"

using namespace ptxrt::potrf;

extern "C" __global__ void __launch_bounds__(tile_threads, 2)
    cholesky_substitute(REAL* v, REAL* b, unsigned* counters,
                        const __grid_constant__ Substitution system) {
  extern __shared__ __align__(1024) unsigned char memory[];
  Worker<REAL, Engine::ENGINE>(memory).substitute(v, b, system, {counters, counters + 1, nullptr});
}
