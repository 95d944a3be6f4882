// The FP16 split's error, and the accuracy guard that keeps it within (K + 16) u |A||B| for any
// data. Here u = 2^-24, and t = (K - 32) u / 5 is the tolerance.
//
// The split. Each chunk of 64 values of K is scaled by powers of two, so that a largest magnitude
// lies in [2^14, 2^15). Each value x is split into two FP16 numbers, and three products are summed:
//
//     high = round(x),  low = round(x - high)
//     a b  ~  a.low b.high + a.high b.low + a.high b.high
//
// The dropped low x low term is at most 4u of the product. The tensor cores truncate as they add, a
// bias that would grow with K, so they sum only one chunk, which costs at most 40u (80u before
// Hopper). A fused multiply-add undoes the scales and adds the chunk to the total: u for each.
//
// The split changes a value by at most 2u, unless its low part underflows. That depends on the kind
// of tile, which is one chunk of 128 rows:
//
//   - A plain tile has one scale. A value changes by at most 2^-25, and a tile is plain only if
//     that is within both t and 32u of each of its values.
//   - Any other tile has a scale for each row. If each row then meets the rule of a plain tile, the
//     same bound holds.
//   - Otherwise the tile is wide, and its low parts are multiplied by 2^11. A value changes by at
//     most 2^-36, which is within 4u unless the value is under 2^-14. Such a value, 2^28 below the
//     largest in its row's chunk, is faint.
//
// A strip that a consumer splits follows the same rules, but always has a scale for each row.
// If only the tile is wide, its low parts meet the strip's high parts divided by 2^11. That
// division can underflow, which costs t. A wide tile costs 4u where a plain one costs t, so the
// total below grows by 4u, for which the bound has room on Hopper.
//
// The guard. A faint value changes a term by at most 2^-20: 2^-36 for its own rounding and 2^-36
// for the dropped term, times 2^15 for the other factor. Its high part is subnormal, so it can also
// make its step of 16 terms truncate by about 2^-20. A chunk's sum therefore loses less than 2^-18
// for each faint value in its row and its column, and less than 2^-13 in all.
// Any sum's magnitude is a lower bound of its |A||B|, so such a loss is accepted in two ways:
//
//   1. It is within t of that chunk's own sum. These losses add up to at most t |A||B|.
//   2. Otherwise the element is in doubt, and the loss is added to a debt. In the end the debt must
//      be within t of the element's total, or within the allowance for FP32's own underflow.
//
// So the error is at most (46 + K / 64) u + 4t, which is within the bound from K = 64, and from
// K = 256 before Hopper. Zeros are never faint, and a row of zeros has no debt. An element that
// fails the guard, or is not finite, is recomputed with fused multiply-adds.
#pragma once

#include "common/compiler_hints.cuh"
#include "gemm/split_scale.cuh"
#include "layout.hpp"

namespace ptxrt::ops::split {

constexpr float wide_low_gain = 0x1p11F;

/// A value is faint if it is more than this many binades below the largest in its row's chunk.
constexpr int faint_binades = 28;

/// The most that one faint value, and any number of them, can change a chunk's scaled sum.
constexpr float loss_per_faint_value = 0x1p-18F;
constexpr float faint_loss = 0x1p-13F;

/// A row whose scale exceeds 2^90 counts as having faint values, because undoing that scale can
/// underflow before the column's scale is undone.
constexpr int max_safe_exponent = 90;

/// A plain tile's scale is within 2^60 of 1, so that two of them can be multiplied.
constexpr int max_plain_exponent = 60;

__device__ inline float tolerance_of(Size k) {
  return static_cast<float>(max(k, Size{64}) - 32) * (0x1p-24F / 5);
}

/// The scale that an entry of ScaledTile::unscales undoes. For a row of zeros it is 2^127.
__device__ inline float scale_of(float unscale) {
  return __uint_as_float(__float_as_uint(0x1p127F) - __float_as_uint(fabsf(unscale)));
}

/// How many binades below a plain tile's largest value its smallest may lie.
__device__ inline int plain_binades_of(Size k) {
  // A value of 2^(14 - binades) changes by at most 2^(binades - 15) u of itself.
  const unsigned units = (min(max(k, Size{64}), Size{32 * 5 + 32}) - 32) / 5;
  return 15 + (31 - __clz(units));
}

/// A thread's share of a warp's 16 x 128 sums, laid out as wgmma and mma.sync leave them.
using Fragment = float[64];

/// Which of the thread's two rows holds element e, and where its rows and columns are in the tile.
constexpr unsigned row_index(unsigned e) { return e / 2 % 2; }
__device__ inline unsigned fragment_row(unsigned r, unsigned lane = threadIdx.x % 32) {
  return threadIdx.x / 32 * 16 + lane / 4 + 8 * r;
}
__device__ inline unsigned fragment_column(unsigned e, unsigned lane = threadIdx.x % 32) {
  return e / 4 * 8 + lane % 4 * 2 + e % 2;
}

/// fragment_row(), where an operand in registers is arranged to make the thread's rows adjacent.
__device__ inline unsigned adjacent_row(unsigned r, unsigned lane = threadIdx.x % 32) {
  return threadIdx.x / 32 * 16 + lane / 4 * 2 + r;
}

/// The totals of a Fragment, with the guard's record of them.
class GuardedSums {
 public:
  Fragment totals = {};

  /// Adds to element e its sum in a chunk, where one factor undoes both scales.
  __device__ void add_plain(unsigned e, float sum, float unscale) {
    totals[e] = fmaf(sum, unscale, totals[e]);
  }

  /// Adds the sums of any chunk. `rows` and `columns` are from the tiles' `unscales`.
  /// `losses` bound what faint values can do to the sums of each row.
  __device__ void add(const Fragment& partial, const float (&rows)[2], const float* columns,
                      bool has_faint_values, float tolerance,
                      const float (&losses)[2] = {faint_loss, faint_loss}) {
    if (has_faint_values) record_losses<false>(partial, rows, columns, tolerance, losses);
    add_scaled(partial, rows, columns);
  }

  /// The second half of add(), which follows record_losses().
  __device__ void add_scaled(const Fragment& partial, const float (&rows)[2],
                             const float* columns) {
    const float2* const own_columns = own_pairs(columns);
#pragma unroll
    for (unsigned e = 0; e < 64; e += 4) {
      const float2 pair = own_columns[e];
#pragma unroll
      for (unsigned i = e; i < e + 4; ++i) {
        totals[i] = fmaf(partial[i] * fabsf(rows[row_index(i)]),
                         fabsf(i % 2 == 0 ? pair.x : pair.y), totals[i]);
      }
    }
  }

  /// Puts the elements in doubt whose sum in this chunk is too small to excuse its loss. A row's
  /// elements share one debt, which is the largest of theirs. Returns whether it has read
  /// `columns`. `ChecksColumns` is quicker where columns of zeros are common, but takes more
  /// registers.
  template <bool ChecksColumns>
  __device__ bool record_losses(const Fragment& partial, const float (&rows)[2],
                                const float* columns, float tolerance,
                                const float (&losses)[2] = {faint_loss, faint_loss}) {
    const float excuse = __fdividef(1, tolerance);
    const float limits[] = {rows[0] == 0 ? 0 : losses[0] * excuse,
                            rows[1] == 0 ? 0 : losses[1] * excuse};

    // Element e goes to chain e % 8, whose elements all have the same row.
    float least[8];
#pragma unroll
    for (unsigned e = 0; e < 64; ++e)
      least[e % 8] = e < 8 ? fabsf(partial[e]) : fminf(least[e % 8], fabsf(partial[e]));
    bool has_doubts = false;
#pragma unroll
    for (unsigned e = 0; e < 8; ++e) has_doubts |= least[e] < limits[row_index(e)];
    if (!has_doubts) return false;

    if (ChecksColumns && !has_small_sums_in_use(partial, columns, limits)) return true;

    // Otherwise add_scaled() would keep these factors in registers.
    const float2* const own_columns = own_pairs(columns) + opaque(0);
    float worst[2] = {};
    unsigned doubts[2] = {};
#pragma unroll
    for (unsigned e = 0; e < 64; e += 4) {
      const float2 pair = own_columns[e];
#pragma unroll
      for (unsigned i = e; i < e + 4; ++i) {
        const unsigned r = row_index(i);
        const float column = i % 2 == 0 ? pair.x : pair.y;
        const bool is_in_doubt =
            (fabsf(partial[i]) < limits[r]) & (fminf(rows[r], column) < 0) & (column != 0);
        doubts[i / 32] |= is_in_doubt ? 1U << i % 32 : 0;
        worst[r] = is_in_doubt ? fmaxf(worst[r], fabsf(column)) : worst[r];
      }
    }
    doubts_ |= static_cast<unsigned long long>(doubts[1]) << 32 | doubts[0];
#pragma unroll
    for (unsigned r = 0; r < 2; ++r) debts_[r] += fabsf(rows[r]) * worst[r] * losses[r];
    return true;
  }

  __device__ bool are_finite() const {
    float zeros[4] = {};
#pragma unroll
    for (unsigned e = 0; e < 64; ++e) zeros[e % 4] = fmaf(totals[e], 0, zeros[e % 4]);
    return zeros[0] + zeros[1] + zeros[2] + zeros[3] == 0;
  }

  /// A bit for each element that must be recomputed. `terms` is the length of the sums.
  __device__ unsigned long long failures(float tolerance, Size terms) const {
    if (are_finite() && doubts_ == 0) return 0;

    const float underflow = static_cast<float>(terms / 4) * 0x1p-149F;
    unsigned long long failed = 0;
#pragma unroll
    for (unsigned e = 0; e < 64; ++e) {
      const bool is_in_debt = (doubts_ >> e & 1) != 0 &&
                              debts_[row_index(e)] > fmaf(fabsf(totals[e]), tolerance, underflow);
      if (is_in_debt || !isfinite(totals[e])) failed |= 1ULL << e;
    }
    return failed;
  }

 private:
  /// Whether a sum is under its row's limit in a column that is not zero. The loads are volatile,
  /// or ptxas would keep their values in registers for the next pass.
  static __device__ bool has_small_sums_in_use(const Fragment& partial,
                                               const volatile float* columns,
                                               const float (&limits)[2]) {
    float least[] = {limits[0], limits[1]};
#pragma unroll
    for (unsigned i = 0; i < 32; ++i) {
      const unsigned e = i / 2 * 4 + i % 2;
      if (columns[fragment_column(e)] == 0) continue;
      least[0] = fminf(least[0], fabsf(partial[e]));
      least[1] = fminf(least[1], fabsf(partial[e + 2]));
    }
    return least[0] < limits[0] || least[1] < limits[1];
  }

  /// The pair of columns of elements e to e + 3 is entry e of the result.
  static __device__ const float2* own_pairs(const float* columns) {
    return reinterpret_cast<const float2*>(columns) + threadIdx.x % 4;
  }

  unsigned long long doubts_ = 0;
  float debts_[2] = {};
};

/// Whether every product of two tiles with these flags is zero.
__device__ inline bool products_vanish(unsigned either_flags) {
  return (either_flags & all_zeros) != 0 && (either_flags & non_finite_values) == 0;
}

}  // namespace ptxrt::ops::split
