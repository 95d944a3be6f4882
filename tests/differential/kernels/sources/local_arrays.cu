// A median by insertion sort and a tally of digits, in arrays that registers cannot hold.
#include "common.cuh"

constexpr int window = 13;

__device__ unsigned median_of(const unsigned* values) {
  unsigned sorted[window];
  for (int count = 0; count < window; ++count) {
    int place = count;
    for (; place > 0 && sorted[place - 1] > values[count]; --place)
      sorted[place] = sorted[place - 1];
    sorted[place] = values[count];
  }
  return sorted[window / 2];
}

__device__ unsigned tally_of(const unsigned* values) {
  unsigned char tally[10] = {};
  for (int i = 0; i < window; ++i) ++tally[values[i] % 10];
  unsigned checksum = 0;
  for (const unsigned char count : tally) checksum = mix(checksum, count);
  return checksum;
}

__global__ void local_arrays(const unsigned* values, unsigned* results) {
  Column column(results);
  column.put(median_of(values + thread_index() * window));
  column.put(tally_of(values + thread_index() * window));
}
