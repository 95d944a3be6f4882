// Loads by the Tensor Memory Accelerator (TMA, from sm_90). `to` and `barrier` are addresses in
// shared memory.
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

}  // namespace ptxrt::hopper
