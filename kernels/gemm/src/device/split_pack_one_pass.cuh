// Packs A and B in one pass, for a K that is short enough: a block keeps a few whole rows in its
// registers while it finds each row's amax.
#pragma once

#include "common/vector.cuh"
#include "gemm/split_scale.cuh"

namespace ptxrt::ops::split {

/// Four adjacent lanes take adjacent vectors of one row, so a warp accesses whole sectors in either
/// layout.
class OnePassPacker {
 public:
  /// Loads the rows from `first_row` on. Values outside the operand are zero.
  __device__ OnePassPacker(const Operand& operand, Size first_row, unsigned k)
      : operand_(operand), row_(first_row + own_row()), chunks_(chunks_of(k)) {
#pragma unroll
    for (unsigned r = 0; r < one_pass_vectors_per_thread; ++r) {
      const unsigned first_k = vector(r) * vector_values;
      load(values_[r], operand.values + row_ * operand.strides.mn + first_k * operand.strides.k,
           row_ < operand.rows ? k - first_k : 0);
    }
  }

  /// Writes the packed rows and their statistics. The whole block calls this.
  __device__ void run() const {
    __shared__ RowStats stats[one_pass_rows];
    RowStats& row_stats = stats[own_row()];
    if (threadIdx.x < one_pass_rows) stats[threadIdx.x] = {};
    __syncthreads();
    const unsigned amax = amax_bits();
    if (threadIdx.x % lanes == 0) atomicMax(&row_stats.amax_bits, amax);
    __syncthreads();
    const unsigned underflows = pack(power_of_two(scale_exponent(row_stats.amax_bits)));
    if (underflows != 0) atomicAdd(&row_stats.underflows, underflows);
    __syncthreads();
    if (vector(0) == 0) operand_.stats[row_] = row_stats;
  }

 private:
  static constexpr unsigned lanes = 32 / one_pass_rows;

  static __device__ unsigned own_row() { return threadIdx.x % 32 / lanes; }

  /// The index in its row of this thread's r-th vector.
  static __device__ unsigned vector(unsigned r) {
    return (r * blockDim.x + threadIdx.x) / 32 * lanes + threadIdx.x % lanes;
  }

  /// `remaining` is the number of values that remain in the row, and is negative beyond its end.
  __device__ void load(float (&values)[vector_values], const float* at, int remaining) const {
    const gemm::Strides& strides = operand_.strides;
    if (remaining >= int{vector_values} && strides.k == 1 &&
        is_vector_aligned<4>(operand_.values, strides.mn)) {
#pragma unroll
      for (unsigned i = 0; i < vector_values; i += 4) {
        const float4 four = __ldg(reinterpret_cast<const float4*>(at + i));
        values[i] = four.x, values[i + 1] = four.y, values[i + 2] = four.z, values[i + 3] = four.w;
      }
      return;
    }
#pragma unroll
    for (int i = 0; i < vector_values; ++i, at += strides.k)
      values[i] = i < remaining ? __ldg(at) : 0;
  }

  /// The amax of the warp's share of this thread's row.
  __device__ unsigned amax_bits() const {
    unsigned amax = 0;
#pragma unroll
    for (unsigned i = 0; i < one_pass_vectors_per_thread * vector_values; ++i)
      amax = max(amax, magnitude_bits(values_[i / vector_values][i % vector_values]));
#pragma unroll
    for (unsigned other = 1; other < lanes; other *= 2)
      amax = max(amax, __shfl_xor_sync(~0U, amax, other));
    return amax;
  }

  /// Scales, splits and writes this thread's values, and returns how many of them underflow.
  __device__ unsigned pack(float scale) const {
    unsigned char* packed = operand_.packed + row_ / packed_rows * chunks_ * packed_tile_bytes;
    unsigned underflows = 0;
#pragma unroll
    for (unsigned r = 0; r < one_pass_vectors_per_thread; ++r) {
      const unsigned chunk = vector(r) / vectors_per_chunk;
      if (chunk >= chunks_) break;
      pack_vector(packed + chunk * packed_tile_bytes, row_ % packed_rows,
                  vector(r) % vectors_per_chunk, [&](unsigned i) {
                    underflows += is_underflow(values_[r][i], scale);
                    return values_[r][i] * scale;
                  });
    }
    return underflows;
  }

  const Operand& operand_;
  Size row_;
  unsigned chunks_;
  float values_[one_pass_vectors_per_thread][vector_values];
};

}  // namespace ptxrt::ops::split
