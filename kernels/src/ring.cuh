// A ring of slots in shared memory, which some warps fill and others drain (sm_90a).
#pragma once

#include "hopper.cuh"

namespace ptxrt::hopper {

/// One thread's place in the ring; all walk it in the same order. After the slots come two 8-byte
/// barriers for each: one says that it is filled, and one that it is drained.
template <unsigned Slots, unsigned SlotBytes>
class Ring {
 public:
  __device__ explicit Ring(const void* memory) : base_(shared_address(memory)) {}

  /// The whole block calls this first.
  __device__ void create_barriers(unsigned filling_arrivals, unsigned draining_arrivals) const {
    for (unsigned slot = 0; slot < Slots && threadIdx.x == 0; ++slot) {
      barrier_init(filled(slot), filling_arrivals);
      barrier_init(drained(slot), draining_arrivals);
    }
    fence_async_proxy();
    __syncthreads();
  }

  /// Waits for the next slot to drain, and returns it. Arrivals at filled() then hand it on.
  __device__ unsigned claim() {
    barrier_wait(drained(slot_), lap_ ^ 1);
    return advance();
  }

  /// Waits for the next slot to fill, and returns it.
  __device__ unsigned pop() {
    barrier_wait(filled(slot_), lap_);
    return advance();
  }

  /// One arrival, to say that a slot has been read.
  __device__ void release(unsigned slot) const { barrier_arrive(drained(slot)); }

  __device__ unsigned address(unsigned slot) const { return base_ + slot * SlotBytes; }
  __device__ unsigned filled(unsigned slot) const { return address(Slots) + slot * 16; }

 private:
  __device__ unsigned drained(unsigned slot) const { return filled(slot) + 8; }

  __device__ unsigned advance() {
    const unsigned slot = slot_;
    if (++slot_ == Slots) {
      slot_ = 0;
      lap_ ^= 1;
    }
    return slot;
  }

  unsigned base_;
  unsigned slot_ = 0;
  unsigned lap_ = 0;
};

}  // namespace ptxrt::hopper
