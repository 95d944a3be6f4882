// Converts a tile of floats into a ScaledTile, by two warpgroups that hold a strip each. It sets
// neither all_zeros nor non_finite_values, which a StreamedConsumer does not read.
#pragma once

#include "common/mbarrier.cuh"
#include "common/named_barrier.cuh"
#include "strip.cuh"

namespace ptxrt::ops::split {

class StripConverter {
 public:
  static constexpr unsigned threads = 256;

  /// One of the thread's two rows in the tile.
  static __device__ unsigned row(unsigned r) { return fragment_row(r) % packed_rows; }

  __device__ explicit StripConverter(const Strip& strip)
      : strip_(strip), rows_{strip.magnitudes(0), strip.magnitudes(1)} {}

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
    const bool outcome = barrier().any(vote);
#pragma unroll
    for (int group = 0; group < 2; ++group) {
      const WarpRanges warps = exchange[group];
#pragma unroll
      for (int i = 0; i < 4; ++i) all_.include({warps.largest[i], warps.smallest[i]});
    }
    return outcome;
  }

  /// Follows survey().
  __device__ void write(ScaledTile& tile, int plain_binades) {
    const float unscale = all_.largest == 0 ? 1 : power_of_two(-all_.exponent());
    unsigned flags = 0;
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
  /// Its number follows that of consumers_barrier().
  static __device__ NamedBarrier<threads> barrier() { return {10}; }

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
    const bool is_faint = barrier().any(fminf(strip_.unscales[0], strip_.unscales[1]) < 0);
    const bool is_wide = is_faint || barrier().any(spans);
    store(tile, SplitStrip(strip_, is_wide ? wide_low_gain : 1));
    return row_scales | (is_wide ? wide_tile : 0) | (is_faint ? faint_values : 0);
  }

  /// A step's four registers are two 16-byte vectors of 16 rows, and each lane addresses one.
  static __device__ void store(ScaledTile& tile, const SplitStrip& parts) {
    const unsigned thread = opaque(threadIdx.x) % threads;
    const unsigned first = swizzled(thread / 32 * 16 + thread % 16, thread & 16);
#pragma unroll
    for (unsigned s = 0; s < SplitStrip::steps; ++s) {
      const unsigned address = hopper::shared_address(tile.planes) + (first ^ 32 * s);
      store_matrices(address, parts.high[s]);
      store_matrices(address + plane_bytes, parts.low[s]);
    }
  }

  static __device__ void store_matrices(unsigned address, const unsigned (&pairs)[4]) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
                 "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                 : "memory");
  }

  Strip strip_;
  Magnitudes rows_[2];  ///< Of the thread's values.
  Magnitudes all_;
};

}  // namespace ptxrt::ops::split
