// Packs A and B in two passes, for any K: the first finds each row's amax, and the second scales
// and splits. Both are memory-bound, and take both operands in one launch.
#pragma once

#include "gemm/split_scale.cuh"

namespace ptxrt::ops::split {

/// One chunk of 64 rows, staged in shared memory so that global loads are coalesced in either
/// layout. Each thread then works on one vector of a row at a time.
class StagedChunk {
 public:
  static constexpr unsigned rows_per_step = two_pass_threads / vectors_per_chunk;

  /// Loads the chunk of block number `index`; those of `a` come first. Values outside the operand
  /// are zero.
  __device__ StagedChunk(unsigned index, const Operand& a, const Operand& b, Size k)
      : chunks_(chunks_of(k)) {
    const unsigned a_blocks = a.padded_rows / two_pass_rows * chunks_;
    operand_ = index < a_blocks ? a : b;
    if (index >= a_blocks) index -= a_blocks;

    // Neighbouring blocks read neighbouring memory.
    const bool k_major = operand_.strides.k == 1;
    const unsigned row_groups = operand_.padded_rows / two_pass_rows;
    chunk_ = k_major ? index % chunks_ : index / row_groups;
    first_row_ = Size{k_major ? index / chunks_ : index % row_groups} * two_pass_rows;
    k_major ? load<true>(k) : load<false>(k);
    __syncthreads();
  }

  /// The i-th value of this thread's vector in `row`.
  __device__ float value(unsigned row, unsigned i) const {
    return buffer()[row][threadIdx.x % vectors_per_chunk * vector_values + i];
  }

  __device__ RowStats& stats(unsigned row) const { return operand_.stats[first_row_ + row]; }

  /// Splits and writes this thread's vector in `row`.
  template <class Value>
  __device__ void write(unsigned row, Value value) const {
    const Size tile = first_row_ / packed_rows * chunks_ + chunk_;
    pack_vector(operand_.packed + tile * packed_tile_bytes, first_row_ % packed_rows + row,
                threadIdx.x % vectors_per_chunk, value);
  }

 private:
  using Buffer = float[two_pass_rows][chunk_k + 1];  // padded against bank conflicts
  static __device__ Buffer& buffer() {
    __shared__ Buffer values;
    return values;
  }

  template <bool KMajor>
  __device__ void load(Size k) const {
    static_assert(two_pass_rows == chunk_k);
    constexpr unsigned step = two_pass_threads / chunk_k;
    const Size first_k = Size{chunk_} * chunk_k;
    const Size first_inner = KMajor ? first_k : first_row_;
    const Size first_outer = KMajor ? first_row_ : first_k;
    const Size inner_size = KMajor ? k : operand_.rows;
    const Size outer_size = KMajor ? operand_.rows : k;
    const Size stride = KMajor ? operand_.strides.mn : operand_.strides.k;
    const unsigned inner = threadIdx.x % chunk_k;

    float values[chunk_k / step];
#pragma unroll
    for (unsigned i = 0; i < chunk_k / step; ++i) {
      const Size outer = first_outer + threadIdx.x / chunk_k + i * step;
      const bool inside = outer < outer_size && first_inner + inner < inner_size;
      values[i] = inside ? __ldg(operand_.values + outer * stride + first_inner + inner) : 0;
    }
#pragma unroll
    for (unsigned i = 0; i < chunk_k / step; ++i) {
      const unsigned outer = threadIdx.x / chunk_k + i * step;
      (KMajor ? buffer()[outer][inner] : buffer()[inner][outer]) = values[i];
    }
  }

  Operand operand_;
  unsigned chunks_;
  unsigned chunk_;
  Size first_row_;
};

/// The first pass: raises each row's amax to its largest magnitude in this chunk.
__device__ inline void find_amax(const StagedChunk& chunk) {
  for (unsigned row = threadIdx.x / vectors_per_chunk; row < two_pass_rows;
       row += StagedChunk::rows_per_step) {
    unsigned amax = 0;
#pragma unroll
    for (unsigned i = 0; i < vector_values; ++i)
      amax = max(amax, magnitude_bits(chunk.value(row, i)));
#pragma unroll
    for (unsigned other = 1; other < vectors_per_chunk; other *= 2) {
      amax = max(amax, __shfl_xor_sync(~0U, amax, other));
    }
    if (threadIdx.x % vectors_per_chunk == 0) atomicMax(&chunk.stats(row).amax_bits, amax);
  }
}

/// The second pass: scales the chunk, writes its high and low parts, and counts its underflows.
__device__ inline void pack(const StagedChunk& chunk) {
  for (unsigned row = threadIdx.x / vectors_per_chunk; row < two_pass_rows;
       row += StagedChunk::rows_per_step) {
    const float scale = power_of_two(scale_exponent(chunk.stats(row).amax_bits));
    unsigned underflows = 0;
    chunk.write(row, [&](unsigned i) {
      const float value = chunk.value(row, i);
      underflows += is_underflow(value, scale);
      return value * scale;
    });
    if (underflows != 0) atomicAdd(&chunk.stats(row).underflows, underflows);
  }
}

}  // namespace ptxrt::ops::split
