// A three-stage cp.async pipeline. Threads read what others fetched; the last tile is partial.
#include "common.cuh"

constexpr int stages = 3;
constexpr int tiles = 6;
constexpr int threads = 64;

// What lies past `valid_bytes` is filled with zeros.
__device__ void copy_async(uint4* shared, const uint4* global, int valid_bytes) {
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to),
               "l"(__cvta_generic_to_global(global)), "r"(valid_bytes)
               : "memory");
}

__device__ void commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }
__device__ void wait_for_oldest() {
  asm volatile("cp.async.wait_group %0;" ::"n"(stages - 2) : "memory");
}

__device__ void fetch(uint4 (*ring)[threads], const uint4* values, int tile) {
  if (tile < tiles) {
    copy_async(&ring[tile % stages][threadIdx.x], &values[tile * thread_count() + thread_index()],
               tile + 1 < tiles ? 16 : threadIdx.x % 5 * 4);
  }
  commit();
}

__global__ void async_pipeline(const uint4* values, unsigned* results) {
  __shared__ uint4 ring[stages][threads];
  for (int tile = 0; tile < stages - 1; ++tile) fetch(ring, values, tile);
  unsigned checksum = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    wait_for_oldest();
    __syncthreads();
    fetch(ring, values, tile + stages - 1);
    const uint4 words = ring[tile % stages][threads - 1 - threadIdx.x];
    checksum = mix(mix(mix(mix(checksum, words.x), words.y), words.z), words.w);
  }
  results[thread_index()] = checksum;
}
