// What the blocks of a thread block cluster do together (from sm_90). Addresses in shared memory
// are those of the calling block, and name the same place in the others.
#pragma once

namespace ptxrt::hopper {

/// Like __syncthreads(), for the whole cluster.
__device__ inline void cluster_sync() {
  asm volatile("barrier.cluster.arrive.aligned;\nbarrier.cluster.wait.aligned;" ::: "memory");
}

/// Arrives at an mbarrier of the cluster's block with this rank.
__device__ inline void mbarrier_arrive_in(unsigned rank, unsigned barrier) {
  asm volatile(
      "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;\n"
      "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

/// Like tma_copy_bulk(), to each block that has its bit in `ranks`, and to that block's barrier.
__device__ inline void tma_multicast_bulk(unsigned to, const void* from, unsigned bytes,
                                          unsigned barrier, unsigned short ranks) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
      " [%0], [%1], %2, [%3], %4;" ::"r"(to),
      "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(barrier), "h"(ranks)
      : "memory");
}

}  // namespace ptxrt::hopper
