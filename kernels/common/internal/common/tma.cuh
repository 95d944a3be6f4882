// Copies by the Tensor Memory Accelerator (TMA, from sm_90). An `unsigned` address is one in shared
// memory.
#pragma once

#include "common/mbarrier.cuh"

namespace ptxrt::hopper {

/// A CUtensorMap, which the host passes as a ptxrt::TensorMap.
struct alignas(64) TensorMap {
  unsigned char bytes[128];
};

/// Starts a copy of contiguous bytes, which count towards those that `barrier` was told to expect.
__device__ inline void tma_copy_bulk(unsigned to, const void* from, unsigned bytes,
                                     unsigned barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(to),
      "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(barrier)
      : "memory");
}

/// Like tma_copy_bulk(), but the copy counts as one arrival at `barrier`, once all of it has
/// landed.
__device__ inline void tma_load_bulk(unsigned to, const void* from, unsigned bytes,
                                     unsigned barrier) {
  mbarrier_arrive_expecting(barrier, bytes);
  tma_copy_bulk(to, from, bytes, barrier);
}

/// Like tma_load_bulk(), for the box of a two-dimensional tensor map that starts at `column` and
/// `row`.
__device__ inline void tma_load_2d(unsigned to, const TensorMap& map, unsigned column, unsigned row,
                                   unsigned bytes, unsigned barrier) {
  mbarrier_arrive_expecting(barrier, bytes);
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];" ::"r"(to),
      "l"(&map), "r"(column), "r"(row), "r"(barrier)
      : "memory");
}

/// Like tma_copy_bulk(), for the box of a three-dimensional tensor map at `corner`.
__device__ inline void tma_copy_3d(unsigned to, const TensorMap& map, uint3 corner,
                                   unsigned barrier) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
      "l"(&map), "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(barrier)
      : "memory");
}

/// Starts a copy of contiguous bytes to global memory.
__device__ inline void tma_store_bulk(void* to, unsigned from, unsigned bytes) {
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\n"
      "cp.async.bulk.commit_group;" ::"l"(__cvta_generic_to_global(to)),
      "r"(from), "r"(bytes)
      : "memory");
}

/// Waits until this thread's stores have read their shared memory.
__device__ inline void tma_wait_until_read() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

/// Waits until this thread's stores are complete.
__device__ inline void tma_wait_until_stored() {
  asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

/// Orders the writes to global memory that this thread has seen before TMA's reads.
__device__ inline void fence_async_proxy_global() {
  asm volatile("fence.proxy.async.global;" ::: "memory");
}

}  // namespace ptxrt::hopper
