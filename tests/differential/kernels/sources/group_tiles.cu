// Cooperative groups: tiles of several sizes, and partitions that the data picks.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "common.cuh"

namespace cg = cooperative_groups;

__global__ void group_tiles(const unsigned* values, unsigned* results) {
  __shared__ unsigned exchange[64];
  Column column(results);
  const auto block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  const unsigned value = values[thread_index()];

  column.put(cg::reduce(warp, value, cg::greater<unsigned>()));
  column.put(cg::inclusive_scan(eight, value));
  column.put(eight.shfl(value, eight.meta_group_rank()) + eight.ballot(value % 2));

  exchange[block.thread_rank()] = value;
  eight.sync();
  column.put(exchange[block.thread_rank() ^ 7]);

  const auto side = cg::binary_partition(warp, value % 3 == 0);
  column.put(cg::reduce(side, value, cg::plus<unsigned>()));
  const auto alike = cg::labeled_partition(warp, static_cast<int>(value % 5));
  column.put(alike.shfl(value, 0) + alike.size() * 100 + alike.thread_rank());
}
