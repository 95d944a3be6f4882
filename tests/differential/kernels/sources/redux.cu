// Every reduction of redux.sync, and one over groups of lanes that the data picks.
#include "common.cuh"

__global__ void redux(const unsigned* values, unsigned* results) {
  Column column(results);
  const unsigned value = values[thread_index()];
  column.put(__reduce_add_sync(all_lanes, value));
  column.put(__reduce_min_sync(all_lanes, value));
  column.put(__reduce_max_sync(all_lanes, value));
  column.put(__reduce_min_sync(all_lanes, static_cast<int>(value)));
  column.put(__reduce_max_sync(all_lanes, static_cast<int>(value)));
  column.put(__reduce_and_sync(all_lanes, ~(1U << value % 32)));
  column.put(__reduce_or_sync(all_lanes, 1U << value % 32));
  column.put(__reduce_xor_sync(all_lanes, value));

  const unsigned odd = __ballot_sync(all_lanes, value % 2);
  if (value % 2 != 0) {
    column.put(__reduce_add_sync(odd, value));
  } else {
    column.put(__reduce_xor_sync(~odd, value));
  }
}
