// Reductions and a scan by each kind of shuffle, over whole warps, segments and a diverged half.
#include "common.cuh"

__global__ void shuffles(const float* values, float* results) {
  Column column(results);
  const float value = values[thread_index()];

  float sum = value;
  for (int distance = 16; distance > 0; distance /= 2)
    sum += __shfl_down_sync(all_lanes, sum, distance);
  column.put(__shfl_sync(all_lanes, sum, 0));

  float largest = value;
  for (int bit = 1; bit < 8; bit *= 2)
    largest = fmaxf(largest, __shfl_xor_sync(all_lanes, largest, bit, 8));
  column.put(largest);

  double prefix = value;
  for (unsigned distance = 1; distance < 16; distance *= 2) {
    const double below = __shfl_up_sync(all_lanes, prefix, distance, 16);
    if (lane() % 16 >= distance) prefix += below;
  }
  column.put(static_cast<float>(prefix));

  column.put(__shfl_sync(all_lanes, value, lane() * 3 + 1, 4));
  if (lane() % 2 == 0) {
    column.put(__shfl_xor_sync(0x55555555, value, 6));
  } else {
    column.put(-__shfl_sync(0xaaaaaaaa, value, 31));
  }
}
