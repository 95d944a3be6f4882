// The product of a strip in registers and a scaled tile in shared memory.
#pragma once

#include "common/mbarrier.cuh"
#include "strip.cuh"
#include "wide_wgmmas.cuh"

namespace ptxrt::ops::split {

__device__ inline SplitStrip wgmma_operands(const Strip& strip, float low_gain = 1) {
  SplitStrip parts(strip, low_gain);
  hopper::fence_registers(parts.high);
  hopper::fence_registers(parts.low);
  return parts;
}

__device__ inline MatrixDescriptor planes_of(const ScaledTile& tile) {
  return MatrixDescriptor(uniform(hopper::shared_address(tile.planes)));
}

template <bool Overwrites = false>
__device__ inline void start_strip_wgmmas(Fragment& partial, const SplitStrip::Halves& strip,
                                          MatrixDescriptor plane) {
  Overwrites ? hopper::wgmma_set(partial, strip[0], plane)
             : hopper::wgmma_add(partial, strip[0], plane);
#pragma unroll
  for (unsigned s = 1; s < SplitStrip::steps; ++s)
    hopper::wgmma_add(partial, strip[s], plane + 32 * s);
}

/// Adds the product of a strip that is not wide and a plain tile, whose factor is `unscale`. It
/// calls `release_tile` once it has read the `planes`.
template <class Release>
__device__ inline void add_plain_strip_product(GuardedSums& sums, const Strip& strip,
                                               MatrixDescriptor planes, float unscale,
                                               Release release_tile) {
  const SplitStrip parts = wgmma_operands(strip);
  Fragment partial;
  hopper::wgmma_fence();
  start_strip_wgmmas<true>(partial, parts.low, planes);
  start_strip_wgmmas(partial, parts.high, planes + plane_bytes);
  start_strip_wgmmas(partial, parts.high, planes);
  const float unscales[] = {strip.unscales[0] * unscale, strip.unscales[1] * unscale};
  hopper::wgmma_commit_and_wait(partial);
  release_tile();
#pragma unroll
  for (unsigned e = 0; e < 64; ++e) sums.add_plain(e, partial[e], unscales[row_index(e)]);
}

/// Bounds the loss in each of the thread's rows by counting their faint values.
__device__ inline void count_losses(const Strip& strip, float (&losses)[2]) {
#pragma unroll
  for (unsigned r = 0; r < 2; ++r) {
    const float limit = power_of_two(14 - faint_binades) * fabsf(strip.unscales[r]);
    unsigned count = 0;
#pragma unroll
    for (unsigned i = 0; i < 16; ++i)
      count += (strip.value(r, i) != 0) & (fabsf(strip.value(r, i)) < limit);
    count += __shfl_xor_sync(~0U, count, 1);
    count += __shfl_xor_sync(~0U, count, 2);
    losses[r] = fminf(max(count, 1U) * loss_per_faint_value, faint_loss);
  }
}

__device__ inline void multiply_wide_strip(Fragment& partial, const SplitStrip& parts,
                                           MatrixDescriptor planes, bool is_tile_wide) {
  multiply_wide(
      partial, is_tile_wide, [&] { start_strip_wgmmas<true>(partial, parts.low, planes); },
      [&] { start_strip_wgmmas(partial, parts.high, planes + plane_bytes); },
      [&] { start_strip_wgmmas(partial, parts.high, planes); });
}

/// The three products of a strip that is not wide. The gain of the tile's low parts is divided out
/// of the strip's high parts, which is quicker than scaling the sum. The quotients reuse the
/// registers of `low`.
__device__ inline void multiply_plain_strip(Fragment& partial, SplitStrip parts,
                                            MatrixDescriptor planes, float inverse_gain) {
  auto& [high, low] = parts;
  hopper::wgmma_fence();
  start_strip_wgmmas<true>(partial, low, planes);
  hopper::wgmma_commit_and_wait(partial);
  hopper::fence_registers(low);
  hopper::fence_registers(high);
  const unsigned factors = to_halves({inverse_gain, inverse_gain});
#pragma unroll
  for (unsigned i = 0; i < 4 * SplitStrip::steps; ++i)
    low[i / 4][i % 4] = multiply_halves(high[i / 4][i % 4], factors);
  hopper::fence_registers(low);
  hopper::wgmma_fence();
  start_strip_wgmmas(partial, low, planes + plane_bytes);
  start_strip_wgmmas(partial, high, planes);
  hopper::wgmma_commit_and_wait(partial);
}

/// Adds the product of any strip and any tile to the sums. `flags` are the tile's, and `k` is the
/// whole product's.
__device__ inline void add_strip_product(GuardedSums& sums, const Strip& strip, bool is_strip_wide,
                                         const ScaledTile& tile, unsigned flags, Size k) {
  const bool is_tile_wide = __any_sync(~0U, flags & wide_tile);
  const bool is_tile_faint = __any_sync(~0U, flags & faint_values);
  const bool is_strip_faint = __any_sync(~0U, fminf(strip.unscales[0], strip.unscales[1]) < 0);
  const MatrixDescriptor planes = planes_of(tile);
  Fragment partial;
  float losses[] = {faint_loss, faint_loss};
  if (is_strip_wide) {
    if (is_strip_faint && !is_tile_faint) count_losses(strip, losses);
    multiply_wide_strip(partial, wgmma_operands(strip, wide_low_gain), planes, is_tile_wide);
  } else {
    multiply_plain_strip(partial, wgmma_operands(strip), planes,
                         is_tile_wide ? 1 / wide_low_gain : 1);
  }
  sums.add(partial, strip.unscales, tile.unscales, is_tile_faint || is_strip_faint, tolerance_of(k),
           losses);
}

}  // namespace ptxrt::ops::split
