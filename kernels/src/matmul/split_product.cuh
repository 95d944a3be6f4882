// The product of packed operands. Blocks are persistent, one per SM, and take tiles of
// 128 x (128 panels) in turn. One thread streams panels into a ring in shared memory; two
// warpgroups take 64 rows each, and while one adds a chunk to its totals the other keeps the tensor
// cores busy.
#pragma once

#include "../ring.cuh"
#include "block_tile.cuh"
#include "split_scale.cuh"

namespace ptxrt::split {

using gemm::Corner;
using hopper::Descriptor;
using hopper::Fragment;

using Ring = hopper::Ring<ring_slots, panel_bytes>;

/// Waits for a free slot, and starts copying `panel` into it.
__device__ inline void push(Ring& ring, const unsigned char* panel) {
  const unsigned slot = ring.claim();
  hopper::bulk_copy(ring.address(slot), panel, panel_bytes, ring.filled(slot));
}

/// Starts partial = the three products, Depth deep. The tensor cores truncate as they add, so the
/// small cross terms go first, while the sum is still small.
template <unsigned Depth, unsigned PlaneBytes, int Count>
__device__ inline void start_products(float (&partial)[Count], Descriptor a, Descriptor b) {
  constexpr unsigned line_bytes = Depth * 2;
  constexpr unsigned step_bytes = 16 * 2;
  constexpr unsigned low = PlaneBytes;
  hopper::mma_set(partial, a + low, b);
#pragma unroll
  for (unsigned at = step_bytes; at < line_bytes; at += step_bytes) {
    hopper::mma_add(partial, a + low + at, b + at);
  }
#pragma unroll
  for (unsigned at = 0; at < line_bytes; at += step_bytes) {
    hopper::mma_add(partial, a + at, b + low + at);
  }
#pragma unroll
  for (unsigned at = 0; at < line_bytes; at += step_bytes) hopper::mma_add(partial, a + at, b + at);
}

/// Work has `chunks` of `a_panels()` and `b_panels()`, and `tiles()` that are `panels` wide. It
/// gives the corner of `tile(index)` in units of 128 lines, and will `finish(corner, total, last)`
/// each square of its `output`, whose sums come in two parts.
template <class Work>
struct Product {
  Work& work;

  __device__ void run(const void* shared_memory) const {
    run(shared_memory, [] {});
  }

  /// The threads that multiply end by calling `afterwards`; the others exit.
  template <class Afterwards>
  __device__ void run(const void* shared_memory, Afterwards afterwards) const {
    Ring ring(shared_memory);
    ring.create_barriers(1, 8);

    const unsigned warpgroup = hopper::warpgroup();
    if (warpgroup == 2) {
      hopper::shrink_registers<40>();
      if (threadIdx.x % 128 != 0) return;
      for (unsigned i = blockIdx.x; i < work.tiles(); i += gridDim.x) feed(ring, work.tile(i));
    } else {
      hopper::grow_registers<232>();
      for (unsigned i = blockIdx.x; i < work.tiles(); i += gridDim.x)
        multiply(ring, work.tile(i), warpgroup);
      afterwards();
    }
  }

 private:
  /// Chunks go from last to first: the guard judges by the final one, which should be a full one.
  __device__ void feed(Ring& ring, Corner corner) const {
    for (unsigned chunk = work.chunks; chunk-- > 0;) {
      push(ring, work.a_panels() + (Size{corner.row} * work.chunks + chunk) * panel_bytes);
#pragma unroll
      for (unsigned p = 0; p < Work::panels; ++p) {
        push(ring, work.b_panels() + (Size{corner.column + p} * work.chunks + chunk) * panel_bytes);
      }
    }
  }

  __device__ void multiply(Ring& ring, Corner corner, unsigned warpgroup) const {
    work.output.template prefetch<panel_lines, Work::panels * panel_lines, 256>(
        Size{corner.row} * panel_lines, Size{corner.column} * panel_lines);
    Fragment totals[Work::panels] = {};
    for (unsigned chunk = 1; chunk < work.chunks; ++chunk) {
      next_chunk(ring, warpgroup, [&](unsigned p, const Fragment& partial) {
#pragma unroll
        for (unsigned i = 0; i < 64; ++i) totals[p][i] += partial[i];
      });
    }
    next_chunk(ring, warpgroup, [&](unsigned p, const Fragment& partial) {
      work.finish({corner.row, corner.column + p}, totals[p], partial);
    });
  }

  /// Multiplies this warpgroup's rows of the next chunk by each panel of B, and hands on the sums.
  template <class Consume>
  __device__ void next_chunk(Ring& ring, unsigned warpgroup, Consume consume) const {
    const unsigned a_slot = ring.pop();
    const Descriptor rows(ring.address(a_slot) + warpgroup * (plane_bytes / 2));
#pragma unroll
    for (unsigned p = 0; p < Work::panels; ++p) {
      const unsigned b_slot = ring.pop();
      Fragment partial;
      hopper::mma_begin();
      start_products<chunk_depth, plane_bytes>(partial, rows, Descriptor(ring.address(b_slot)));
      hopper::mma_finish(partial);
      if (threadIdx.x % 32 == 0) {  // for the warp, whose products read as one
        if (p + 1 == Work::panels) ring.release(a_slot);
        ring.release(b_slot);
      }
      consume(p, partial);
    }
  }
};

}  // namespace ptxrt::split
