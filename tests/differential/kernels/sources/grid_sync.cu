// A cooperative launch: in each round, every block reads what another wrote before the grid's
// barrier.
#include <cooperative_groups.h>

#include "common.cuh"

__global__ void grid_sync(unsigned* values, unsigned* results) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  unsigned checksum = grid.is_valid();
  for (unsigned round = 0; round < 3; ++round) {
    checksum = mix(checksum + blockIdx.x, values[thread_count() - 1 - thread_index()]);
    grid.sync();
    values[thread_index()] = checksum;
    grid.sync();
  }
  results[thread_index()] = checksum;
}
