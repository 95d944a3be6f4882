// Converts one chunk of 128 rows of A or B into a ScaledTile in shared memory. It takes 128
// threads, which hold 64 values each, and any pitch and alignment.
#pragma once

#include "common/compiler_hints.cuh"
#include "common/named_barrier.cuh"
#include "magnitudes.cuh"
#include "tile_source.cuh"

namespace ptxrt::ops::split {

/// A thread's 64 values of a tile. `Lanes` adjacent lanes share a row, and the thread has a part of
/// `Lanes` rows. Each form's loads are coalesced for one kind of tile:
///
///   Lanes = 1   an operand that is not K-major
///   Lanes = 8   a whole tile of a K-major operand whose rows are aligned to 16 bytes
///   Lanes = 32  any other tile of a K-major operand
template <int Lanes, Caching Policy>
class TileConverter {
 public:
  /// Starts the loads from global memory.
  __device__ TileConverter(const TileSource& from, unsigned thread) : thread_(thread) {
    load(from);
  }

  /// All 128 threads call this, and `synchronize()` is a barrier for them. They write `tile` only
  /// after it. Their next call must have another `exchange`.
  template <class Synchronize>
  __device__ void convert(int plain_binades, WarpRanges& exchange, Synchronize synchronize,
                          ScaledTile& tile) const {
    const auto [own, is_own_row_zero] = survey();
    const Magnitudes all = reduce_over_tile(own, exchange, synchronize);
    const int exponent = all.largest == 0 ? 0 : all.exponent();
    unsigned flags = all.largest == 0 ? all_zeros : 0;
    if (all.are_plain(plain_binades)) {
      tile.unscales[row(place())] = is_own_row_zero ? 0 : power_of_two(-exponent);
#pragma unroll
      for (int i = 0; i < Lanes; ++i) write(tile, i, power_of_two(exponent), 1);
    } else {
      const Magnitudes own_row = Lanes == 1 ? own : magnitudes_of_own_row();
      const float unscale = tile.unscales[row(place())] = own_row.row_unscale();
      const bool is_wide =
          warpgroup_barrier().any(own_row.spans(plain_binades) | (unscale < 0) | !all.is_finite());
      flags = row_scales | (is_wide ? wide_tile : 0) | (all.is_finite() ? 0 : non_finite_values) |
              (__any_sync(~0U, unscale < 0) ? faint_values : 0);
      const auto write_rows = [&](float low_gain) {
#pragma unroll
        for (int i = 0; i < Lanes; ++i) write(tile, i, scale_of(tile.unscales[row(i)]), low_gain);
      };
      is_wide ? write_rows(wide_low_gain) : write_rows(1);
    }
    if (thread_ % 32 == 0)
      reinterpret_cast<unsigned char*>(&tile.header.flags)[thread_ / 32] = flags;
    if (thread_ == 0) tile.header.unscale = power_of_two(-exponent);
  }

 private:
  static constexpr int row_values = chunk_k / Lanes;
  static constexpr int row_step = 32 / Lanes;

  /// The thread's i-th row, and its place among the lanes that share its rows. The thread's own
  /// row, whose entry of ScaledTile::unscales it writes, is row(place()).
  __device__ int row(int i) const { return thread_ / 32 * 32 + first_row_in_warp() + i * row_step; }
  __device__ int first_row_in_warp() const { return thread_ % 32 / Lanes; }
  __device__ int place() const { return thread_ % Lanes; }

  __device__ void load(const TileSource& from) {
    if constexpr (Lanes == 8) {
      const float* first = from.origin + row(0) * from.pitch + 4 * place();
#pragma unroll
      for (int i = 0; i < 2 * Lanes; ++i) {
        const float4 four = load_global<Policy>(
            reinterpret_cast<const float4*>(first + i / 2 * row_step * from.pitch + i % 2 * 32));
        float* to = values_ + i / 2 * row_values + i % 2;
        to[0] = four.x, to[2] = four.y, to[4] = four.z, to[6] = four.w;
      }
    } else if (from.is_whole()) {
      load_pairs(from, [](int /*pair*/, int /*half*/) { return true; });
    } else {
      const int k_left = min(from.k_left, static_cast<long long>(chunk_k));
      const auto inside = [&](int k) {
        return Lanes == 1 ? (row(0) < from.rows ? k_left - k : 0)
                          : (place() + k < k_left ? from.rows - row(0) : 0);
      };
      const int pairs[] = {inside(0), inside(32)};
      load_pairs(from, [&](int pair, int half) { return pair < pairs[half]; });
    }
  }

  /// In either layout, one pair follows another by the pitch.
  template <class IsInside>
  __device__ void load_pairs(const TileSource& from, IsInside is_inside) {
    const float* first = from.origin + (Lanes == 1 ? row(0) : row(0) * from.pitch + place());
    const float* second = first + 32 * (Lanes == 1 ? from.pitch : 1);
#pragma unroll
    for (int i = 0; i < 32; ++i, first += from.pitch, second += from.pitch) {
      values_[2 * i] = is_inside(i, 0) ? load_global<Policy>(first) : 0;
      values_[2 * i + 1] =
          is_inside(i, 1) ? load_global<Policy>(Lanes == 1 ? second : first + 32) : 0;
    }
  }

  struct Survey {
    Magnitudes range;  ///< Of the thread's values.
    bool is_own_row_zero;
  };

  __device__ Survey survey() const {
    unsigned chains[] = {~0U, ~0U};
#pragma unroll
    for (int i = 0; i < 64; ++i)
      chains[i / 2 % 2] = min(chains[i / 2 % 2], gemm::nonzero_rank(values_[i]));
    const unsigned smallest = min(chains[0], chains[1]);

    float largest = 0;
    unsigned used_rows = 0;
#pragma unroll
    for (int i = 0; i < Lanes; ++i) {
      const float of_row = largest_in_row(i);
      largest = max_magnitude(largest, of_row);
      used_rows |= of_row != 0 ? 1U << i * row_step : 0;
    }
    const Magnitudes range{__float_as_uint(largest), smallest};
    if (Lanes == 1) return {range, used_rows == 0};
    const unsigned used_in_warp = __reduce_or_sync(~0U, used_rows << first_row_in_warp());
    return {range, (used_in_warp >> row(place()) % 32 & 1) == 0};
  }

  /// The largest magnitude in the thread's part of its i-th row.
  __device__ float largest_in_row(int i) const {
    constexpr int count = Lanes == 1 ? 4 : 1;
    const float* const values = values_ + row_values * i;
    float chains[count];
#pragma unroll
    for (int j = 0; j < row_values; ++j)
      chains[j % count] = j < count ? values[j] : max_magnitude(chains[j % count], values[j]);
#pragma unroll
    for (int j = 1; j < count; ++j) chains[0] = max_magnitude(chains[0], chains[j]);
    return chains[0];
  }

  template <class Synchronize>
  __device__ Magnitudes reduce_over_tile(Magnitudes range, WarpRanges& exchange,
                                         Synchronize synchronize) const {
    range.include_lanes<32>();
    if (thread_ % 32 == 0) {
      exchange.largest[thread_ / 32] = range.largest;
      exchange.smallest[thread_ / 32] = range.smallest;
    }
    synchronize();
    const WarpRanges warps = exchange;
#pragma unroll
    for (int i = 0; i < 4; ++i) range.include({warps.largest[i], warps.smallest[i]});
    return range;
  }

  __device__ Magnitudes magnitudes_of_own_row() const {
    Magnitudes own;
#pragma unroll
    for (int i = 0; i < Lanes; ++i) {
      const Magnitudes range = magnitudes_of_row(i);
      if (place() == i) own = range;
    }
    return own;
  }

  /// It ranks the values in another way than survey(), whose 64 results ptxas would otherwise keep
  /// in registers for it.
  __device__ Magnitudes magnitudes_of_row(int i) const {
    Magnitudes range;
#pragma unroll
    for (int j = 0; j < row_values; ++j) {
      const unsigned bits = __float_as_uint(values_[row_values * i + j]) & 0x7FFFFFFFU;
      range.include({bits, bits - 1});
    }
    range.include_lanes<Lanes>();
    return {range.largest, 2 * range.smallest + 1};
  }

  /// Writes the thread's part of its i-th row.
  __device__ void write(ScaledTile& tile, int i, float scale, float low_gain) const {
    const auto scaled = [&](int j) { return values_[row_values * i + j] * scale; };
    if constexpr (Lanes == 32) {
      auto* high = reinterpret_cast<unsigned*>(
          tile.planes + (swizzled(row(0), 4 * place()) ^ i % 8 * 16) + i * row_bytes);
      split_pair({scaled(0), scaled(1)}, high[0], high[plane_bytes / 4], low_gain);
    } else {
#pragma unroll
      for (int j = 0; j < row_values; j += 8) {
        pack_vector(
            tile.planes, row(i), place() + j / 8, [&](int e) { return scaled(j + e); }, low_gain);
      }
    }
  }

  unsigned thread_;
  float values_[64];
};

/// Calls `visit` with the TileConverter that suits a tile.
template <Caching Policy = Caching::normal, class Visit>
__device__ inline void with_converter(const TileSource& from, Visit visit) {
  const unsigned thread = opaque(threadIdx.x) % converter_threads;
  if (!from.is_k_major) {
    visit(TileConverter<1, Policy>(from, thread));
  } else if (from.has_vectors()) {
    visit(TileConverter<8, Policy>(from, thread));
  } else {
    visit(TileConverter<32, Policy>(from, thread));
  }
}

}  // namespace ptxrt::ops::split
