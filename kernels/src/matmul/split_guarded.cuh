// The work that split.cu gives to split_product.cuh: every tile of C, under the guard.
#pragma once

#include "split_product.cuh"

namespace ptxrt::split {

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
struct GuardedTiles {
  static constexpr unsigned panels = Panels;

  const Operand& a;
  const Operand& b;
  const gemm::Problem& problem;
  gemm::Output<float> output;
  unsigned char* suspects;  ///< The flags of each 128 x 128 square of C, counted along the rows.
  unsigned chunks = chunks_of(problem.k);
  bool any_suspect = false;  ///< Among this warp's rows, so far.

  __device__ const unsigned char* a_panels() const { return a.panels; }
  __device__ const unsigned char* b_panels() const { return b.panels; }
  __device__ unsigned tiles() const { return tiles_down() * tiles_across(); }

  __device__ Corner tile(unsigned index) const {
    const Corner corner = Corner::of(index, tiles_down(), tiles_across(), 16);
    return {corner.row, corner.column * Panels};
  }

  /// Adds the last chunk and undoes the scaling. If the guard fails anywhere in the warp's rows, it
  /// leaves them as they were, for the repair may need them.
  __device__ void finish(Corner corner, const Fragment& total, const Fragment& last) {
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
    any_suspect |= suspect;
    if (threadIdx.x % 32 == 0 && is_inside(corner)) flags(corner)[threadIdx.x / 32] = suspect;
    if (!suspect) output.store(top, left, pairs, [](int r) { return int2{r % 2 * 8, r / 2 * 8}; });
  }

  /// Computes the rows that finish() left, on the FMA units. All the block's remaining threads call
  /// this, once they need the ring no more.
  __device__ void repair(void* ring) const {
    if (!__syncthreads_or(any_suspect)) return;
    for (unsigned i = blockIdx.x; i < tiles(); i += gridDim.x) {
#pragma unroll 1
      for (unsigned p = 0; p < Panels; ++p) {
        const Corner square{tile(i).row, tile(i).column + p};
        if (is_inside(square)) repair(square, ring);
      }
    }
  }

 private:
  __device__ void repair(Corner square, void* ring) const {
    const auto bytes = *reinterpret_cast<const unsigned long long*>(flags(square));
    if (bytes == 0) return;
    const gemm::BlockTile<float, repair_shape> tile(a.values, b.values, problem, square,
                                                    {0, problem.k}, ring);
    tile.store(tile.multiply(), output,
               [bytes](int row) { return (bytes >> row / 16 * 8 & 1) != 0; });
    __syncthreads();
  }

  __device__ unsigned squares_across() const { return (b.lines + panel_lines - 1) / panel_lines; }
  __device__ bool is_inside(Corner square) const { return square.column < squares_across(); }
  __device__ unsigned char* flags(Corner square) const {
    return suspects + (Size{square.row} * squares_across() + square.column) * flags_per_square;
  }

  __device__ unsigned tiles_down() const { return a.padded_lines / panel_lines; }
  __device__ unsigned tiles_across() const { return b.padded_lines / (Panels * panel_lines); }

  /// value / 2^exponent, in two like steps: one factor could overflow where the result does not.
  static __device__ float unscale(float value, int exponent) {
    const int half = exponent >> 1;
    return value * power_of_two(-half) * power_of_two(half - exponent);
  }
};

}  // namespace ptxrt::split
