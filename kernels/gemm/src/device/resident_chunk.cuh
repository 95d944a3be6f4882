// One chunk of an operand in a warp's registers, in the layout of wgmma's register operand.
#pragma once

#include "common/vector.cuh"
#include "gemm/magnitude.cuh"
#include "gemm/split_scale.cuh"

namespace ptxrt::ops::split {

/// A or B in global memory, as `count` rows of `k` values.
struct OperandView {
  const float* values;
  Size count;
  gemm::Strides strides;
  unsigned k;

  __device__ const float* at(Size mn, unsigned k_index) const {
    return values + mn * strides.mn + k_index * strides.k;
  }
};

/// 16 rows by 64 values of k. Lane t holds row 2 (t / 4) and the next, and of every eight values
/// the (t % 4)-th pair, so the four lanes of a quad share their rows. Loads are fastest where the
/// operand's layout matches `KMajor`.
template <bool KMajor>
struct Chunk {
  static constexpr unsigned pairs = chunk_k / 8;

  /// The values in the order of their loads, since rearranging them would wait for the loads.
  float2 loaded[2][pairs];

  static __device__ unsigned first_row() { return threadIdx.x % 32 / 4 * 2; }

  /// The p-th pair of the lane's row r.
  __device__ float2 pair(unsigned r, unsigned p) const {
    if (KMajor) return loaded[r][p];
    return r == 0 ? float2{loaded[0][p].x, loaded[1][p].x} : float2{loaded[0][p].y, loaded[1][p].y};
  }

  /// Loads a chunk. Values outside the operand are zero.
  __device__ void load(const OperandView& from, Size warp_row, unsigned chunk) {
    const Size mn = warp_row + first_row();
    const unsigned k_index = chunk * chunk_k + threadIdx.x % 4 * 2;
    const Size unit = KMajor ? from.strides.k : from.strides.mn;
    const Size pitch = KMajor ? from.strides.mn : from.strides.k;
    const bool inside = warp_row + 16 <= from.count && (chunk + 1) * chunk_k <= from.k;
    if (!inside || unit != 1 || !is_vector_aligned<2>(from.values, pitch))
      return load_any(from, mn, k_index);

    const float* first = from.at(mn, k_index);
#pragma unroll
    for (unsigned p = 0; p < pairs; ++p) {
      const float* at = first + 8 * p * (KMajor ? 1 : pitch);
      loaded[0][p] = __ldg(reinterpret_cast<const float2*>(at));
      loaded[1][p] = __ldg(reinterpret_cast<const float2*>(at + pitch));
    }
  }

  /// The largest magnitude of row r across the quad. It ignores NaN, which shows in the sums
  /// anyway.
  __device__ float amax(unsigned r) const {
    float amax = 0;
#pragma unroll
    for (unsigned p = 0; p < pairs; ++p)
      amax = fmaxf(amax, fmaxf(fabsf(pair(r, p).x), fabsf(pair(r, p).y)));
    amax = fmaxf(amax, __shfl_xor_sync(~0U, amax, 1));
    return fmaxf(amax, __shfl_xor_sync(~0U, amax, 2));
  }

  /// A bound on the error of this lane's underflows in row r, after scaling by 2^exponent.
  __device__ float error(unsigned r, int exponent) const {
    unsigned smallest = ~0U;
#pragma unroll
    for (unsigned p = 0; p < pairs; ++p) {
      smallest =
          min(smallest, min(gemm::nonzero_rank(pair(r, p).x), gemm::nonzero_rank(pair(r, p).y)));
    }
    const float bound = underflow_below * power_of_two(-exponent);
    // Not nonzero_rank(bound), which ptxas 13.0 wrongly folds to the rank of zero.
    return smallest < 2 * __float_as_uint(bound) ? 2 * pairs * underflow_error : 0;
  }

  __device__ void split(unsigned r, unsigned p, int exponent, unsigned& high, unsigned& low) const {
    const float scale = power_of_two(exponent);
    split_pair({pair(r, p).x * scale, pair(r, p).y * scale}, high, low);
  }

 private:
  __device__ void load_any(const OperandView& from, Size mn, unsigned k_index) {
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned r = KMajor ? i / 2 : i % 2;
      const unsigned second = KMajor ? i % 2 : i / 2;
      const float* at = from.at(mn + r, k_index + second);
      const int remaining = mn + r < from.count ? from.k - k_index - second : 0;
#pragma unroll
      for (int p = 0; p < pairs; ++p, at += 8 * from.strides.k) {
        (i % 2 == 0 ? loaded[i / 2][p].x : loaded[i / 2][p].y) = 8 * p < remaining ? __ldg(at) : 0;
      }
    }
  }
};

__device__ inline float sum_over_quad(float value) {
  value += __shfl_xor_sync(~0U, value, 1);
  return value + __shfl_xor_sync(~0U, value, 2);
}

}  // namespace ptxrt::ops::split
