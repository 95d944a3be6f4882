// A block divides its values by three until all are zero, and votes with bar.red at each step.
#include "common.cuh"

__global__ void reducing_barriers(const unsigned* values, unsigned* results) {
  unsigned value = values[thread_index()];
  unsigned checksum = value;
  while (__syncthreads_or(value != 0)) {
    checksum = mix(checksum, __syncthreads_count(value % 2));
    checksum = mix(checksum, __syncthreads_and(value < 100) != 0);
    value /= 3;
  }
  results[thread_index()] = checksum;
}
