// Tiles of several warps, which cooperative groups synchronise through the system's shared memory.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "common.cuh"

namespace cg = cooperative_groups;

__global__ void wide_tiles(const unsigned* values, unsigned* results) {
  const auto tile = cg::tiled_partition<128>(cg::this_thread_block());
  const unsigned value = values[thread_index()];
  Column<unsigned> out(results);
  out.put(cg::reduce(tile, value, cg::plus<unsigned>()));
  out.put(cg::inclusive_scan(tile, value));
  out.put(tile.shfl(value, 77));
  out.put(tile.any(value % 128 == 0));
}
