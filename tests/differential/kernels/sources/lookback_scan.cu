// A single-pass inclusive scan with decoupled look-back: a block waits on earlier ones.
#include "common.cuh"

enum State : unsigned { pending, own_total, whole_prefix };

// A state shares a word with its sum, so that no fence is needed between them.
__device__ void publish(U64* status, State state, unsigned sum) {
  atomicExch(&status[blockIdx.x], U64{state} << 32 | sum);
}

__device__ unsigned look_back(const volatile U64* status) {
  unsigned prefix = 0;
  for (int block = static_cast<int>(blockIdx.x) - 1; block >= 0; --block) {
    U64 word = status[block];
    while (word >> 32 == pending) word = status[block];
    prefix += static_cast<unsigned>(word);
    if (word >> 32 == whole_prefix) break;
  }
  return prefix;
}

__global__ void lookback_scan(const unsigned* values, U64* status, unsigned* sums) {
  __shared__ unsigned first_warp_total, prefix;
  unsigned sum = values[thread_index()];
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const unsigned below = __shfl_up_sync(all_lanes, sum, distance);
    if (lane() >= distance) sum += below;
  }
  if (threadIdx.x == 31) first_warp_total = sum;
  __syncthreads();
  if (threadIdx.x >= 32) sum += first_warp_total;
  if (threadIdx.x == 63) {
    publish(status, own_total, sum);
    prefix = look_back(status);
    publish(status, whole_prefix, prefix + sum);
  }
  __syncthreads();
  sums[thread_index()] = prefix + sum;
}
