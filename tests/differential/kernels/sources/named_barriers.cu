// Two warps produce and two consume, through a double buffer that named barriers guard.
#include "common.cuh"

constexpr int rounds = 8;
constexpr int team = 64;
constexpr int filled = 1;
constexpr int drained = 3;

__device__ void arrive_at(int barrier) {
  asm volatile("bar.arrive %0, 128;" ::"r"(barrier) : "memory");
}
__device__ void wait_at(int barrier) {
  asm volatile("bar.sync %0, 128;" ::"r"(barrier) : "memory");
}

__device__ void produce(const unsigned* values, unsigned (*buffers)[team]) {
  for (int round = 0; round < rounds; ++round) {
    if (round >= 2) wait_at(drained + round % 2);
    buffers[round % 2][threadIdx.x] = values[round * team + threadIdx.x];
    arrive_at(filled + round % 2);
  }
}

__device__ unsigned consume(const unsigned (*buffers)[team]) {
  unsigned checksum = 0;
  for (int round = 0; round < rounds; ++round) {
    wait_at(filled + round % 2);
    checksum = mix(checksum, buffers[round % 2][(threadIdx.x + 5 * round) % team]);
    if (round + 2 < rounds) arrive_at(drained + round % 2);
  }
  return checksum;
}

__global__ void named_barriers(const unsigned* values, unsigned* results) {
  __shared__ unsigned buffers[2][team];
  if (threadIdx.x < team) {
    produce(values + blockIdx.x * rounds * team, buffers);
  } else {
    results[blockIdx.x * team + threadIdx.x - team] = consume(buffers);
  }
}
