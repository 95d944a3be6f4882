// What the blocks of a thread block cluster do together (from sm_90). Addresses in shared memory
// are those of the calling block, and name the same place in the others.
#pragma once

namespace ptxrt::hopper {

/// The number of blocks in the cluster, which is 1 in a launch without clusters.
__device__ inline unsigned cluster_size() {
  unsigned size;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
  return size;
}

__device__ inline unsigned cluster_rank() {
  unsigned rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

/// The address, in the cluster's shared memory, of a place in the block with this rank.
__device__ inline unsigned address_in(unsigned rank, unsigned address) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

/// Like __syncthreads(), for the whole cluster.
__device__ inline void cluster_sync() {
  asm volatile("barrier.cluster.arrive.aligned;\nbarrier.cluster.wait.aligned;" ::: "memory");
}

/// Arrives at an mbarrier of the cluster's block with this rank.
__device__ inline void mbarrier_arrive_in(unsigned rank, unsigned barrier) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(address_in(rank, barrier))
               : "memory");
}

/// Reads a word of the block with this rank atomically.
__device__ inline unsigned atomic_read_in(unsigned rank, unsigned address) {
  unsigned value;
  asm volatile("atom.shared::cluster.or.b32 %0, [%1], 0;"
               : "=r"(value)
               : "r"(address_in(rank, address)));
  return value;
}

/// Starts a copy of this block's bytes to the same place in the block with this rank. It counts as
/// one arrival at that block's barrier, once all of it has landed.
__device__ inline void tma_send_bulk(unsigned rank, unsigned from, unsigned bytes,
                                     unsigned barrier) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cluster.b64 _, [%3], %2;\n"
      "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, "
      "[%3];" ::"r"(address_in(rank, from)),
      "r"(from), "r"(bytes), "r"(address_in(rank, barrier))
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
