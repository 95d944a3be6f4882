// Lanes with equal keys find each other, and the lowest of them counts for all.
#include "common.cuh"

__global__ void match_groups(const unsigned* keys, unsigned* groups, unsigned* counts) {
  Column column(groups);
  const unsigned key = keys[thread_index()];
  const unsigned peers = __match_any_sync(all_lanes, key);
  if ((peers & lanes_below()) == 0) atomicAdd(&counts[key], __popc(peers));
  column.put(peers);
  column.put(__match_any_sync(all_lanes, U64{key % 3} << 40 | lane() / 16));

  int unanimous = 0;
  const unsigned agreeing = __match_all_sync(all_lanes, blockIdx.x == 0 ? 7 : key, &unanimous);
  column.put(mix(agreeing, unanimous + 2));
}
