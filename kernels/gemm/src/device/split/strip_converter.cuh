// Converts a tile of floats into a ScaledTile, by two warpgroups that hold a strip each.
#pragma once

#include "common/mbarrier.cuh"
#include "common/named_barrier.cuh"
#include "strip.cuh"

namespace ptxrt::ops::split {

class StripConverter {
 public:
  static constexpr unsigned threads = strip_converter_threads;

  /// One of the thread's two rows in the tile.
  static __device__ unsigned row(unsigned r) { return fragment_row(r) % packed_rows; }

  __device__ StripConverter(const Strip& strip, NamedBarrier<threads> barrier)
      : barrier_(barrier), strip_(strip), rows_{strip.magnitudes(0), strip.magnitudes(1)} {}

  /// Finds the range of the whole tile. All threads meet at a barrier, and learn whether `vote`
  /// holds in any. `exchange` has an entry for each warpgroup, and the next tile must use others.
  __device__ bool survey(WarpRanges* exchange, bool vote) {
    all_ = rows_[0];
    all_.include(rows_[1]);
    all_.include_lanes<32>();
    if (threadIdx.x % 32 == 0) {
      WarpRanges& own = exchange[threadIdx.x / 128 % 2];
      own.largest[threadIdx.x / 32 % 4] = all_.largest;
      own.smallest[threadIdx.x / 32 % 4] = all_.smallest;
    }
    const bool outcome = barrier_.any(vote);
#pragma unroll
    for (int group = 0; group < 2; ++group) {
      const WarpRanges warps = exchange[group];
#pragma unroll
      for (int i = 0; i < 4; ++i) all_.include({warps.largest[i], warps.smallest[i]});
    }
    return outcome;
  }

  /// Scales and splits the strips into `tile`, with its header. survey() must come first.
  __device__ void write(ScaledTile& tile, int plain_binades) {
    const float unscale = all_.largest == 0 ? 1 : power_of_two(-all_.exponent());
    unsigned flags = all_.largest == 0 ? all_zeros : 0;
    if (all_.are_plain(plain_binades)) {
#pragma unroll
      for (unsigned r = 0; r < 2; ++r) {
        const unsigned used = __ballot_sync(~0U, rows_[r].largest != 0);
        if (threadIdx.x % 4 == 0)
          tile.unscales[row(r)] = (used >> threadIdx.x % 32 & 0xF) == 0 ? 0 : unscale;
        strip_.unscales[r] = unscale;
      }
      store(tile, SplitStrip(strip_));
    } else {
      flags = write_with_row_scales(tile, plain_binades);
    }
    if (threadIdx.x % threads == 0) tile.header = {flags, unscale};
  }

 private:
  /// Returns the tile's flags.
  __device__ unsigned write_with_row_scales(ScaledTile& tile, int plain_binades) {
    bool spans = !all_.is_finite();
#pragma unroll
    for (unsigned r = 0; r < 2; ++r) {
      rows_[r].include_lanes<4>();
      strip_.unscales[r] = rows_[r].row_unscale();
      if (threadIdx.x % 4 == 0) tile.unscales[row(r)] = strip_.unscales[r];
      spans |= rows_[r].spans(plain_binades);
    }
    const bool is_faint = barrier_.any(fminf(strip_.unscales[0], strip_.unscales[1]) < 0);
    const bool is_wide = is_faint || barrier_.any(spans);
    store(tile, SplitStrip(strip_, is_wide ? wide_low_gain : 1));
    return row_scales | (is_wide ? wide_tile : 0) | (is_faint ? faint_values : 0) |
           (all_.is_finite() ? 0 : non_finite_values);
  }

  static __device__ void store(ScaledTile& tile, const SplitStrip& parts) {
#pragma unroll
    for (unsigned s = 0; s < SplitStrip::steps; ++s) {
      store_step(tile.planes, s, parts.high[s]);
      store_step(tile.planes + plane_bytes, s, parts.low[s]);
    }
  }

  /// A step's registers are two 16-byte vectors of the warp's 16 rows.
  static __device__ void store_step(unsigned char* plane, unsigned step,
                                    const unsigned (&pairs)[4]) {
#if __CUDA_ARCH__ >= 900
    const unsigned thread = threadIdx.x % threads;
    const unsigned offset = swizzled(thread / 32 * 16 + thread % 16, thread & 16) ^ 32 * step;
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                     hopper::shared_address(plane) + offset),
                 "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                 : "memory");
#else
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned offset = swizzled(row(i % 2), 32 * step + i / 2 * 16 + threadIdx.x % 4 * 4);
      *reinterpret_cast<unsigned*>(plane + offset) = pairs[i];
    }
#endif
  }

  NamedBarrier<threads> barrier_;
  Strip strip_;
  Magnitudes rows_[2];  ///< Of the thread's values.
  Magnitudes all_;
};

}  // namespace ptxrt::ops::split
