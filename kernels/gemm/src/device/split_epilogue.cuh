// split.cu's tile scheduler and epilogue: the accuracy guard, and the recomputation of rows that
// fail it.
#pragma once

#include "gemm/block_tile.cuh"
#include "gemm/split_mainloop.cuh"

namespace ptxrt::ops::split {

/// A row's statistics, in the form that the epilogue needs.
struct ScaledRow {
  int exponent;
  float amax;   ///< After scaling.
  float error;  ///< A bound on the total error of the row's underflows, after scaling.
};

__device__ inline ScaledRow scaled(RowStats stats) {
  const int exponent = scale_exponent(stats.amax_bits);
  return {exponent, __uint_as_float(stats.amax_bits) * power_of_two(exponent),
          stats.underflows * underflow_error};
}

/// The `Work` of a Mainloop that computes all of C.
template <unsigned Subtiles>
struct GuardedTiles {
  static constexpr unsigned subtiles = Subtiles;

  const Operand& a;
  const Operand& b;
  const gemm::GemmParams& params;
  gemm::Epilogue<float> epilogue;
  unsigned char* recompute_flags;  ///< For each subtile of C, in row-major order.
  unsigned chunks = chunks_of(params.k);
  bool any_failed = false;  ///< Whether any of this warp's rows has failed the guard.

  __device__ const unsigned char* packed_a() const { return a.packed; }
  __device__ const unsigned char* packed_b() const { return b.packed; }
  __device__ unsigned tiles() const { return tiles_down() * tiles_across(); }

  __device__ TileCoord tile(unsigned index) const {
    const TileCoord coord = grouped_tile(index, tiles_down(), tiles_across(), 16);
    return {coord.row, coord.column * Subtiles};
  }

  /// Adds the last chunk, undoes the scaling and stores the result. If any element of the warp's
  /// rows fails the guard, C is left unchanged there, because recompute() may need its old values.
  __device__ void finish(TileCoord coord, const Accumulator& total, const Accumulator& last) {
    const Size top = Size{coord.row} * packed_rows + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    const Size left = Size{coord.column} * packed_rows + threadIdx.x % 4 * 2;
    const ScaledRow rows[] = {scaled(a.stats[top]), scaled(a.stats[top + 8])};
    const float allowance = chunks * 0x1p-24F;

    bool failed = false;
    Vector<float, 2> pairs[32];
#pragma unroll
    for (unsigned i = 0; i < 64; ++i) {
      const ScaledRow& row = rows[i / 2 % 2];
      const ScaledRow column = scaled(b.stats[left + i / 4 * 8 + i % 2]);
      const float error = row.error * column.amax + column.error * row.amax;
      // The comparison is written so that NaN fails. Padding passes: its amax and its error are
      // zero.
      failed |= !(error <= allowance * (fabsf(total[i]) + fabsf(last[i])));
      pairs[i / 2].values[i % 2] = unscale(total[i] + last[i], row.exponent + column.exponent);
    }
    failed = __any_sync(~0U, failed);
    any_failed |= failed;
    if (threadIdx.x % 32 == 0 && is_inside(coord)) flags(coord)[threadIdx.x / 32] = failed;
    if (!failed) epilogue.store(top, left, pairs, [](int r) { return int2{r % 2 * 8, r / 2 * 8}; });
  }

  /// Computes the rows that finish() flagged, with fused multiply-adds. All consumer threads call
  /// this, once they have finished with the pipeline.
  __device__ void recompute(void* stages) const {
    if (!__syncthreads_or(any_failed)) return;
    for (unsigned i = blockIdx.x; i < tiles(); i += gridDim.x) {
#pragma unroll 1
      for (unsigned s = 0; s < Subtiles; ++s) {
        const TileCoord subtile{tile(i).row, tile(i).column + s};
        if (is_inside(subtile)) recompute(subtile, stages);
      }
    }
  }

 private:
  __device__ void recompute(TileCoord subtile, void* stages) const {
    const auto bytes = *reinterpret_cast<const unsigned long long*>(flags(subtile));
    if (bytes == 0) return;
    const gemm::BlockTile<float, recompute_shape> tile(a.values, b.values, params, subtile,
                                                       {0, params.k}, stages);
    tile.store(tile.multiply(), epilogue,
               [bytes](int row) { return (bytes >> row / 16 * 8 & 1) != 0; });
    __syncthreads();
  }

  __device__ unsigned subtiles_across() const { return (b.rows + packed_rows - 1) / packed_rows; }
  __device__ bool is_inside(TileCoord subtile) const { return subtile.column < subtiles_across(); }
  __device__ unsigned char* flags(TileCoord subtile) const {
    return recompute_flags +
           (Size{subtile.row} * subtiles_across() + subtile.column) * flags_per_subtile;
  }

  __device__ unsigned tiles_down() const { return a.padded_rows / packed_rows; }
  __device__ unsigned tiles_across() const { return b.padded_rows / (Subtiles * packed_rows); }

  /// value / 2^exponent, in two similar steps: a single factor could overflow where the result does
  /// not.
  static __device__ float unscale(float value, int exponent) {
    const int half = exponent >> 1;
    return value * power_of_two(-half) * power_of_two(half - exponent);
  }
};

}  // namespace ptxrt::ops::split
