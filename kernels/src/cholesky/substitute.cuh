// Solves Vᵀ X = B in place for an upper triangular V, as blocked.cuh does for the tiles right of
// the diagonal. That is the first half of a solve; the second, U X = B, is the same with the rows
// and the columns of Uᵀ taken backwards.
//
// Parameters: REAL, and the ENGINE of layout.hpp.
#pragma once

#include "one_column.cuh"
#include "panel.cuh"

using namespace ptxrt::potrf;

extern "C" __global__ void __launch_bounds__(tile_threads, 2)
    cholesky_substitute(REAL* v, REAL* b, unsigned* counters,
                        const __grid_constant__ Substitution system) {
  extern __shared__ __align__(1024) unsigned char memory[];
  Worker<REAL, Engine::ENGINE>(memory).substitute(v, b, system, {counters, counters + 1, nullptr});
}

/// A block for each tile of the column. `relay` starts as zeros.
extern "C" __global__ void __launch_bounds__(tile_threads)
    cholesky_substitute_one(REAL* v, REAL* b, unsigned* tickets, Four<REAL>* relay,
                            const __grid_constant__ Substitution system) {
  __shared__ Bench<REAL> bench;
  const unsigned row = Team(bench.messages).take_ticket(tickets);
  const Tiles<REAL> tiles{v, system.order, system.order, system.v};
  ColumnWorker<REAL>(bench, tiles, relay).substitute(row, b, system.b_row_step);
}
