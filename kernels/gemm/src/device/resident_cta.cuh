// The work of one block (CTA) of resident.cu: it packs its resident rows, and then multiplies them
// by strips of the streamed operand.
#pragma once

#include "common/warpgroup.cuh"
#include "common/wgmma.cuh"
#include "gemm/epilogue.cuh"
#include "resident_sources.cuh"

namespace ptxrt::ops::split {

using hopper::Accumulator;
using hopper::MatrixDescriptor;

/// What the epilogue needs to know of the resident rows.
struct alignas(16) ResidentStats {
  float amax[packed_rows];   ///< After scaling.
  float error[packed_rows];  ///< A bound on the row's underflow error, after scaling.
  float unscale[packed_rows];
};
static_assert(sizeof(ResidentStats) == resident_stats_bytes);

/// What the guard needs to know of a thread's two streamed rows, before scaling.
struct StreamedStats {
  float amax[2] = {};
  float error[2] = {};
};

template <bool StreamsA>
struct ResidentCta {
  using ResidentChunk = Chunk<!StreamsA>;
  using StreamedChunk = Chunk<StreamsA>;

  OperandView resident;
  OperandView streamed;
  gemm::Epilogue<float> epilogue;
  Size first_resident;
  unsigned chunks;
  unsigned char* packed;
  ResidentStats* resident_stats;

  /// Each warp scales and splits 16 rows, into packed tiles as split_layout.hpp describes them.
  __device__ void pack_resident() const {
    const unsigned warp_row = threadIdx.x / 32 * 16;
    const unsigned mn = warp_row + ResidentChunk::first_row();
    ResidentChunk chunk;
    float amax[2] = {};
    for (unsigned i = 0; i < chunks; ++i) {
      chunk.load(resident, first_resident + warp_row, i);
      for (unsigned r = 0; r < 2; ++r) amax[r] = fmaxf(amax[r], chunk.amax(r));
    }
    const int exponent[] = {scale_exponent(__float_as_uint(amax[0])),
                            scale_exponent(__float_as_uint(amax[1]))};
    float error[2] = {};
    for (unsigned i = chunks; i-- > 0;) {
      if (i + 1 != chunks) chunk.load(resident, first_resident + warp_row, i);
#pragma unroll
      for (unsigned e = 0; e < 2 * ResidentChunk::pairs; ++e) {
        const unsigned row = mn + e % 2;
        auto* high = reinterpret_cast<unsigned*>(packed + i * packed_tile_bytes + row * 128 +
                                                 (e / 2 ^ row % 8) * 16) +
                     threadIdx.x % 4;
        chunk.split(e % 2, e / 2, exponent[e % 2], high[0], high[plane_bytes / 4]);
      }
      for (unsigned r = 0; r < 2; ++r) error[r] += chunk.error(r, exponent[r]);
    }
    for (unsigned r = 0; r < 2; ++r) {
      error[r] = sum_over_quad(error[r]);
      if (threadIdx.x % 4 != 0) continue;
      resident_stats->amax[mn + r] = amax[r] * power_of_two(exponent[r]);
      resident_stats->error[mn + r] = error[r];
      resident_stats->unscale[mn + r] = power_of_two(-exponent[r]);
    }
    hopper::fence_async_proxy();
  }

  /// The mainloop over this warpgroup's strips. K is walked backwards: the guard uses the sum of
  /// the chunk that comes last, and chunk 0, unlike the one at the end of K, is a full one.
  template <class Source>
  __device__ void stream(Strips strips, Source source) const {
    float resident_error = 0;
    for (const float error : resident_stats->error) resident_error = fmaxf(resident_error, error);
    for (Size top = strips.first; top < streamed.count; top += strips.step) {
      Accumulator total = {};
      Accumulator partial;
      StreamedStats stats;
      float unscale[2];
      for (unsigned i = chunks - 1;; --i) {
        multiply(partial, source.acquire(top, i), i, stats, unscale,
                 [&] { source.release(top, i); });
        if (i == 0) break;
#pragma unroll
        for (unsigned e = 0; e < 64; ++e) total[e] = fmaf(partial[e], unscale[e / 2 % 2], total[e]);
      }
      finish(top + Strips::warp_row() + StreamedChunk::first_row(), total, partial, unscale, stats,
             resident_error);
    }
  }

 private:
  /// Splits chunk i, and multiplies it into `partial`. It calls `release` once it has finished
  /// reading `chunk`.
  template <class Release>
  __device__ void multiply(Accumulator& partial, const StreamedChunk& chunk, unsigned i,
                           StreamedStats& stats, float (&unscale)[2], Release release) const {
    constexpr unsigned steps = chunk_k / 16;
    unsigned high[steps][4], low[steps][4];
#pragma unroll
    for (unsigned r = 0; r < 2; ++r) {
      // With the exponent limited to 100, any value that could underflow in the total also counts
      // as an underflow of the split.
      const float amax = chunk.amax(r);
      const int exponent = min(scale_exponent(__float_as_uint(amax)), 100);
      unscale[r] = power_of_two(-exponent);
      stats.amax[r] = fmaxf(stats.amax[r], amax);
      stats.error[r] += chunk.error(r, exponent) * unscale[r];
#pragma unroll
      for (unsigned p = 0; p < StreamedChunk::pairs; ++p) {
        chunk.split(r, p, exponent, high[p / 2][p % 2 * 2 + r], low[p / 2][p % 2 * 2 + r]);
      }
    }
    hopper::fence_registers(high);
    hopper::fence_registers(low);
    release();

    const MatrixDescriptor packed_tile(hopper::shared_address(packed) + i * packed_tile_bytes);
    hopper::wgmma_fence();
    hopper::wgmma_set(partial, low[0], packed_tile);
#pragma unroll
    for (unsigned s = 1; s < steps; ++s) hopper::wgmma_add(partial, low[s], packed_tile + 32 * s);
#pragma unroll
    for (unsigned s = 0; s < steps; ++s)
      hopper::wgmma_add(partial, high[s], packed_tile + plane_bytes + 32 * s);
#pragma unroll
    for (unsigned s = 0; s < steps; ++s) hopper::wgmma_add(partial, high[s], packed_tile + 32 * s);
    hopper::wgmma_commit_and_wait(partial);
  }

  /// The resident row that element e of an accumulator belongs to.
  static __device__ unsigned resident_row(unsigned e) {
    return e / 4 * 8 + threadIdx.x % 4 * 2 + e % 2;
  }

  /// Returns a bit for each element that fails the guard. `resident_error` is the largest error
  /// bound of any resident row.
  __device__ unsigned long long check_guard(const Accumulator& total, const Accumulator& last,
                                            float (&unscale)[2], StreamedStats stats,
                                            float resident_error) const {
    const float allowance = chunks * 0x1p-24F;
    const auto magnitude = [&](unsigned e) {
      return fmaf(fabsf(last[e]), unscale[e / 2 % 2], fabsf(total[e]));
    };
    const auto passes = [&](unsigned r, float amax, float error, float least, float most) {
      return stats.error[r] * amax + error * stats.amax[r] <= allowance * least && most <= 0x1p127F;
    };

    // The fast path: nearly always, even the largest error is small beside the least magnitude.
    float least[] = {0x1p127F, 0x1p127F};
    float sum[2] = {};
    for (float& error : stats.error) error = sum_over_quad(error);
#pragma unroll
    for (unsigned e = 0; e < 64; ++e) {
      least[e / 2 % 2] = fminf(least[e / 2 % 2], magnitude(e));
      sum[e / 2 % 2] += magnitude(e);
    }
    if (passes(0, 0x1p15F, resident_error, least[0], sum[0]) &&
        passes(1, 0x1p15F, resident_error, least[1], sum[1]))
      return 0;

    // Without this barrier, the compiler would keep all 64 magnitudes in registers until here.
    asm volatile("" : "+f"(unscale[0]), "+f"(unscale[1]));
    unsigned long long failures = 0;
#pragma unroll
    for (unsigned e = 0; e < 64; ++e) {
      const unsigned resident_mn = resident_row(e);
      const float size = magnitude(e);
      if (!passes(e / 2 % 2, resident_stats->amax[resident_mn], resident_stats->error[resident_mn],
                  size, size))
        failures |= 1ULL << e;
    }
    return failures;
  }

  __device__ void finish(Size mn, Accumulator& total, const Accumulator& last, float (&unscale)[2],
                         const StreamedStats& stats, float resident_error) const {
    const unsigned long long failures = check_guard(total, last, unscale, stats, resident_error);
#pragma unroll
    for (unsigned e = 0; e < 64; ++e)
      total[e] =
          fmaf(last[e], unscale[e / 2 % 2], total[e]) * resident_stats->unscale[resident_row(e)];
    if (failures != 0) recompute(mn, total, failures);

    // Every four elements of the accumulator are a 2 x 2 block of C.
    Vector<float, 2> pairs[32];
#pragma unroll
    for (unsigned e = 0; e < 64; ++e) {
      const unsigned row = StreamsA ? e / 2 % 2 : e % 2;
      pairs[e / 4 * 2 + row].values[StreamsA ? e % 2 : e / 2 % 2] = total[e];
    }
    const Size resident_mn = first_resident + resident_row(0);
    epilogue.store(StreamsA ? mn : resident_mn, StreamsA ? resident_mn : mn, pairs, [](int r) {
      return StreamsA ? int2{r % 2, r / 2 * 8} : int2{r / 2 * 8 + r % 2, 0};
    });
  }

  __device__ void recompute(Size mn, Accumulator& total, unsigned long long failures) const {
    for (; failures != 0; failures &= failures - 1) {
      const unsigned failed = __ffsll(failures) - 1;
      const Size streamed_mn = mn + failed / 2 % 2;
      const Size resident_mn = first_resident + resident_row(failed);
      if (streamed_mn >= streamed.count || resident_mn >= resident.count) continue;
      float sum = 0;
#pragma unroll 4
      for (unsigned i = 0; i < resident.k; ++i)
        sum = fmaf(*streamed.at(streamed_mn, i), *resident.at(resident_mn, i), sum);
#pragma unroll
      for (unsigned e = 0; e < 64; ++e) total[e] = e == failed ? sum : total[e];
    }
  }
};

}  // namespace ptxrt::ops::split
