// The product of packed operands. Blocks are persistent, one per SM, and take tiles of
// 128 x (128 Panels) in turn. One thread streams panels into a ring in shared memory; two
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

/// partial = the three products of one chunk. The tensor cores truncate as they add, so the small
/// cross terms go first, while the sum is still small.
__device__ inline void multiply_chunk(Fragment& partial, Descriptor a, Descriptor b) {
  constexpr unsigned line_bytes = chunk_depth * 2;
  constexpr unsigned step_bytes = 16 * 2;
  constexpr unsigned low = plane_bytes;
  hopper::mma_begin();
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
  hopper::mma_finish(partial);
}

/// A line's range, in the form that the last step needs.
struct ScaledLine {
  int exponent;
  float peak;  ///< After scaling.
  float loss;  ///< The most that the line's faint values lost together, after scaling.
};

__device__ inline ScaledLine scaled(LineRange range) {
  const int exponent = scale_exponent(range.peak_bits);
  return {exponent, __uint_as_float(range.peak_bits) * power_of_two(exponent),
          range.faint * faint_error};
}

template <unsigned Panels>
struct Product {
  const Operand& a;
  const Operand& b;
  gemm::Output<float> output;
  unsigned chunks;
  unsigned char* suspects;  ///< The flags of each 128 x 128 tile of C, counted along the rows.

  __device__ void run(const void* shared_memory) const {
    Ring ring(shared_memory);
    ring.create_barriers(1, 8);

    const unsigned warpgroup = hopper::warpgroup();
    if (warpgroup == 2) {
      hopper::shrink_registers<40>();
      if (threadIdx.x % 128 != 0) return;
      for (unsigned i = blockIdx.x; i < tiles(); i += gridDim.x) feed(ring, tile(i));
    } else {
      hopper::grow_registers<232>();
      for (unsigned i = blockIdx.x; i < tiles(); i += gridDim.x) multiply(ring, tile(i), warpgroup);
    }
  }

 private:
  __device__ unsigned tiles_down() const { return a.padded_lines / panel_lines; }
  __device__ unsigned tiles_across() const { return b.padded_lines / (Panels * panel_lines); }
  __device__ unsigned tiles() const { return tiles_down() * tiles_across(); }

  /// In units of 128 lines.
  __device__ Corner tile(unsigned index) const {
    const Corner corner = Corner::of(index, tiles_down(), tiles_across(), 16);
    return {corner.row, corner.column * Panels};
  }

  /// Chunks go from last to first: the guard judges by the final one, which should be a full one.
  __device__ void feed(Ring& ring, Corner corner) const {
    for (unsigned chunk = chunks; chunk-- > 0;) {
      push(ring, a.panels + (Size{corner.row} * chunks + chunk) * panel_bytes);
#pragma unroll
      for (unsigned p = 0; p < Panels; ++p) {
        push(ring, b.panels + (Size{corner.column + p} * chunks + chunk) * panel_bytes);
      }
    }
  }

  __device__ void multiply(Ring& ring, Corner corner, unsigned warpgroup) const {
    Fragment totals[Panels] = {};
    for (unsigned chunk = 1; chunk < chunks; ++chunk) {
      next_chunk(ring, warpgroup, [&](unsigned p, const Fragment& partial) {
#pragma unroll
        for (unsigned i = 0; i < 64; ++i) totals[p][i] += partial[i];
      });
    }
    next_chunk(ring, warpgroup, [&](unsigned p, const Fragment& partial) {
      finish({corner.row, corner.column + p}, totals[p], partial);
    });
  }

  /// Multiplies this warpgroup's rows of the next chunk by each panel of B, and hands on the sums.
  template <class Consume>
  __device__ void next_chunk(Ring& ring, unsigned warpgroup, Consume consume) const {
    const unsigned a_slot = ring.pop();
    const Descriptor rows(ring.address(a_slot) + warpgroup * (plane_bytes / 2));
#pragma unroll
    for (unsigned p = 0; p < Panels; ++p) {
      const unsigned b_slot = ring.pop();
      Fragment partial;
      multiply_chunk(partial, rows, Descriptor(ring.address(b_slot)));
      if (threadIdx.x % 32 == 0) {  // for the warp, whose products read as one
        if (p + 1 == Panels) ring.release(a_slot);
        ring.release(b_slot);
      }
      consume(p, partial);
    }
  }

  /// Adds the last chunk and undoes the scaling. If the guard fails anywhere in the warp's rows, it
  /// leaves them as they were, for the repair kernel may need them.
  __device__ void finish(Corner corner, const Fragment& total, const Fragment& last) const {
    const Size top = Size{corner.row} * panel_lines + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    const Size left = Size{corner.column} * panel_lines + threadIdx.x % 4 * 2;
    const ScaledLine rows[] = {scaled(a.ranges[top]), scaled(a.ranges[top + 8])};
    const float allowance = chunks * 0x1p-24F;

    bool suspect = false;
    gemm::Run<float, 2> pairs[32];
#pragma unroll
    for (unsigned i = 0; i < 64; ++i) {
      const ScaledLine& row = rows[i / 2 % 2];
      const ScaledLine column = scaled(b.ranges[left + i / 4 * 8 + i % 2]);
      const float loss = row.loss * column.peak + column.loss * row.peak;
      // Written so that NaN fails. Padding passes: its peak and its loss are zero.
      suspect |= !(loss <= allowance * (fabsf(total[i]) + fabsf(last[i])));
      pairs[i / 2].values[i % 2] = unscale(total[i] + last[i], row.exponent + column.exponent);
    }
    suspect = __any_sync(~0U, suspect);
    const unsigned flags_across = (b.lines + panel_lines - 1) / panel_lines;
    if (threadIdx.x % 32 == 0 && corner.column < flags_across) {
      suspects[(Size{corner.row} * flags_across + corner.column) * flags_per_tile +
               threadIdx.x / 32] = suspect;
    }
    if (!suspect) output.store(top, left, pairs, [](int r) { return int2{r % 2 * 8, r / 2 * 8}; });
  }

  /// value / 2^exponent, in two like steps: one factor could overflow where the result does not.
  static __device__ float unscale(float value, int exponent) {
    const int half = exponent >> 1;
    return value * power_of_two(-half) * power_of_two(half - exponent);
  }
};

}  // namespace ptxrt::split
