// A consumer warpgroup of resident.cu. It splits a strip in its registers, and multiplies that by
// the chunk's resident tile.
#pragma once

#include "strips.cuh"
#include "wide_wgmmas.cuh"

namespace ptxrt::ops::split {

template <bool StreamsA>
class ResidentConsumer {
 public:
  using OwnSubtile = Subtile<1, !StreamsA>;

  __device__ ResidentConsumer(const Problem& problem, HopperSharedStorage& shared)
      : problem_(problem), shared_(shared), strips_(shared, hopper::warpgroup()) {}

  __device__ Outcome multiply(unsigned number) {
    GuardedSums sums;
    for (unsigned chunk = 0; chunk < chunks(); ++chunk) add_chunk(sums, chunk);
    JobResult result(shared_, number, 0, chunks());
    const gemm::TileJob job = problem_.job(job_index(opaque(number)));
    result.finish(OwnSubtile(problem_, job, 0), 0, sums);
    return result.worst();
  }

  __device__ void pass_over(unsigned /*number*/) {
#pragma unroll 1
    for (unsigned chunk = 0; chunk < chunks(); ++chunk) strips_.release(strips_.wait());
  }

 private:
  static constexpr unsigned steps = chunk_k / 16;

  /// The strip's share of wgmma's register operand: FP16 pairs for each step.
  using Halves = unsigned[steps][4];

  struct SplitStrip {
    Halves high;
    Halves low;
  };

  __device__ unsigned chunks() const { return chunks_of(problem_.params.k); }

  /// A thread's share of a strip. The four lanes of a quad share two rows, which are x and y here,
  /// and each lane takes every fourth pair of a ScaledTile's order.
  struct Strip {
    float2 values[8][2];
    float unscales[2];
  };

  __device__ Strip read(unsigned stage) const {
    Strip strip;
#pragma unroll
    for (unsigned r = 0; r < 2; ++r)
      strip.unscales[r] =
          strips_.scales(stage)
              .unscales[(StreamsA ? fragment_row(r) : adjacent_row(r)) % strip_rows];
#pragma unroll
    for (unsigned i = 0; i < 16; ++i)
      strip.values[i / 2][i % 2] = strips_.read(stage, i / 2, i % 2);
    return strip;
  }

  /// Bounds the loss in each of the thread's rows by counting their faint values.
  static __device__ void count_losses(const Strip& strip, float (&losses)[2]) {
#pragma unroll
    for (unsigned r = 0; r < 2; ++r) {
      const float limit = power_of_two(14 - faint_binades) * fabsf(strip.unscales[r]);
      unsigned count = 0;
#pragma unroll
      for (unsigned i = 0; i < 16; ++i) {
        const float value = r == 0 ? strip.values[i / 2][i % 2].x : strip.values[i / 2][i % 2].y;
        count += (value != 0) & (fabsf(value) < limit);
      }
      count += __shfl_xor_sync(~0U, count, 1);
      count += __shfl_xor_sync(~0U, count, 2);
      losses[r] = fminf(max(count, 1U) * loss_per_faint_value, faint_loss);
    }
  }

  static __device__ SplitStrip split(const Strip& strip, float low_gain) {
    const float scales[] = {scale_of(strip.unscales[0]), scale_of(strip.unscales[1])};
    SplitStrip parts;
    auto& [high, low] = parts;
#pragma unroll
    for (unsigned p = 0; p < 8; ++p) {
      const auto& [first, second] = strip.values[p];
      split_pair({first.x * scales[0], second.x * scales[0]}, high[p / 2][p % 2 * 2],
                 low[p / 2][p % 2 * 2], low_gain);
      split_pair({first.y * scales[1], second.y * scales[1]}, high[p / 2][p % 2 * 2 + 1],
                 low[p / 2][p % 2 * 2 + 1], low_gain);
    }
    hopper::fence_registers(high);
    hopper::fence_registers(low);
    return parts;
  }

  /// Adds the product of the next strip and the chunk's resident tile.
  __device__ void add_chunk(GuardedSums& sums, unsigned chunk) {
    const ScaledTile& resident = tile_in(shared_, chunk);
    const unsigned stage = strips_.wait();
    const TileHeader header = resident.header;
    const auto [upper_is_wide, lower_is_wide] = strips_.scales(stage).is_wide;
    const Strip strip = read(stage);
    strips_.release(stage);
    Fragment partial;
    const MatrixDescriptor planes(uniform(hopper::shared_address(resident.planes)));

    if (__any_sync(~0U, upper_is_wide | lower_is_wide | (header.flags & row_scales))) {
      const bool is_resident_wide = __any_sync(~0U, header.flags & wide_tile);
      const bool is_resident_faint = __any_sync(~0U, header.flags & faint_values);
      const bool is_strip_faint = __any_sync(~0U, fminf(strip.unscales[0], strip.unscales[1]) < 0);
      float losses[] = {faint_loss, faint_loss};
      if (__any_sync(~0U, upper_is_wide | lower_is_wide)) {
        if (is_strip_faint && !is_resident_faint) count_losses(strip, losses);
        multiply_wide_strip(partial, split(strip, wide_low_gain), planes, is_resident_wide);
      } else {
        multiply_plain_strip(partial, split(strip, 1), planes,
                             is_resident_wide ? 1 / wide_low_gain : 1);
      }
      return sums.add(partial, strip.unscales, resident.unscales,
                      is_resident_faint || is_strip_faint, tolerance_of(problem_.params.k), losses);
    }
    const SplitStrip parts = split(strip, 1);
    hopper::wgmma_fence();
    start_wgmmas<true>(partial, parts.low, planes);
    start_wgmmas(partial, parts.high, planes + plane_bytes);
    start_wgmmas(partial, parts.high, planes);
    const float unscales[] = {strip.unscales[0] * header.unscale,
                              strip.unscales[1] * header.unscale};
    hopper::wgmma_commit_and_wait(partial);
#pragma unroll
    for (unsigned e = 0; e < 64; ++e) sums.add_plain(e, partial[e], unscales[row_index(e)]);
  }

  static __device__ void multiply_wide_strip(Fragment& partial, const SplitStrip& parts,
                                             MatrixDescriptor planes, bool is_resident_wide) {
    multiply_wide(
        partial, is_resident_wide, [&] { start_wgmmas<true>(partial, parts.low, planes); },
        [&] { start_wgmmas(partial, parts.high, planes + plane_bytes); },
        [&] { start_wgmmas(partial, parts.high, planes); });
  }

  /// The three products of a strip that is not wide. The gain of the resident tile's low parts is
  /// divided out of the strip's high parts, which is quicker than scaling the sum. The quotients
  /// reuse the registers of `low`.
  static __device__ void multiply_plain_strip(Fragment& partial, SplitStrip parts,
                                              MatrixDescriptor planes, float inverse_gain) {
    auto& [high, low] = parts;
    hopper::wgmma_fence();
    start_wgmmas<true>(partial, low, planes);
    hopper::wgmma_commit_and_wait(partial);
    hopper::fence_registers(low);
    hopper::fence_registers(high);
    const unsigned factors = to_halves({inverse_gain, inverse_gain});
#pragma unroll
    for (unsigned i = 0; i < 4 * steps; ++i)
      low[i / 4][i % 4] = multiply_halves(high[i / 4][i % 4], factors);
    hopper::fence_registers(low);
    hopper::wgmma_fence();
    start_wgmmas(partial, low, planes + plane_bytes);
    start_wgmmas(partial, high, planes);
    hopper::wgmma_commit_and_wait(partial);
  }

  template <bool Overwrites = false>
  static __device__ void start_wgmmas(Fragment& partial, const Halves& strip,
                                      MatrixDescriptor plane) {
    Overwrites ? hopper::wgmma_set(partial, strip[0], plane)
               : hopper::wgmma_add(partial, strip[0], plane);
#pragma unroll
    for (unsigned s = 1; s < steps; ++s) hopper::wgmma_add(partial, strip[s], plane + 32 * s);
  }

  const Problem& problem_;
  HopperSharedStorage& shared_;
  Strips<StreamsA> strips_;
};

}  // namespace ptxrt::ops::split
