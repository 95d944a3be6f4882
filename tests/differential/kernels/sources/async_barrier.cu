// cuda::memcpy_async completes on a cuda::barrier, which also serves for a split arrive and wait.
#include <cuda/barrier>

#include "common.cuh"

using Barrier = cuda::barrier<cuda::thread_scope_block>;

// The barrier is set up by init(), so it does not matter that its constructor never runs.
#pragma nv_diag_suppress static_var_with_dynamic_init

__global__ void async_barrier(const uint2* values, unsigned* results) {
  __shared__ Barrier barrier;
  __shared__ uint2 tile[64];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();

  unsigned checksum = 0;
  for (unsigned round = 0; round < 4; ++round) {
    cuda::memcpy_async(&tile[threadIdx.x], &values[round * thread_count() + thread_index()],
                       cuda::aligned_size_t<8>(sizeof(uint2)), barrier);
    barrier.arrive_and_wait();
    const uint2 words = tile[(threadIdx.x + 33) % 64];
    auto token = barrier.arrive();
    checksum = mix(mix(checksum, words.x), words.y);
    barrier.wait(cuda::std::move(token));
  }
  results[thread_index()] = checksum;
}
