// One chunk of an operand in a warp's registers, laid out as the tensor cores take it from there.
#pragma once

#include "magnitude.cuh"
#include "output.cuh"
#include "split_scale.cuh"

namespace ptxrt::split {

/// A or B, as it lies in global memory.
struct Lines {
  const float* values;
  Size count;
  gemm::Strides strides;
  unsigned k;

  __device__ const float* at(Size line, unsigned depth) const {
    return values + line * strides.line + depth * strides.depth;
  }
};

/// 16 lines by 64 values. Lane t holds lines 2 (t / 4) and the next, and of each eight values the
/// (t % 4)-th pair, so the four lanes of a *quad* share their lines. Loading is
/// fastest where the lines lie as `AlongDepth` expects.
template <bool AlongDepth>
struct Chunk {
  static constexpr unsigned pairs = chunk_depth / 8;

  /// As they come from memory: moving them would mean waiting for them.
  float2 loaded[2][pairs];

  static __device__ unsigned first_line() { return threadIdx.x % 32 / 4 * 2; }

  /// Line r's p-th pair.
  __device__ float2 pair(unsigned r, unsigned p) const {
    if (AlongDepth) return loaded[r][p];
    return r == 0 ? float2{loaded[0][p].x, loaded[1][p].x} : float2{loaded[0][p].y, loaded[1][p].y};
  }

  /// Zeros outside the operand.
  __device__ void load(const Lines& from, Size warps_line, unsigned chunk) {
    const Size line = warps_line + first_line();
    const unsigned depth = chunk * chunk_depth + threadIdx.x % 4 * 2;
    const Size unit = AlongDepth ? from.strides.depth : from.strides.line;
    const Size pitch = AlongDepth ? from.strides.line : from.strides.depth;
    const bool inside = warps_line + 16 <= from.count && (chunk + 1) * chunk_depth <= from.k;
    if (!inside || unit != 1 || !gemm::holds_runs<2>(from.values, pitch))
      return load_any(from, line, depth);

    const float* first = from.at(line, depth);
#pragma unroll
    for (unsigned p = 0; p < pairs; ++p) {
      const float* at = first + 8 * p * (AlongDepth ? 1 : pitch);
      loaded[0][p] = __ldg(reinterpret_cast<const float2*>(at));
      loaded[1][p] = __ldg(reinterpret_cast<const float2*>(at + pitch));
    }
  }

  /// The largest magnitude in line r's quad. It leaves out NaN, which shows in the sums anyway.
  __device__ float peak(unsigned r) const {
    float peak = 0;
#pragma unroll
    for (unsigned p = 0; p < pairs; ++p)
      peak = fmaxf(peak, fmaxf(fabsf(pair(r, p).x), fabsf(pair(r, p).y)));
    peak = fmaxf(peak, __shfl_xor_sync(~0U, peak, 1));
    return fmaxf(peak, __shfl_xor_sync(~0U, peak, 2));
  }

  /// At least what this lane's faint values of line r lose, after scaling by 2^exponent.
  __device__ float loss(unsigned r, int exponent) const {
    unsigned smallest = ~0U;
#pragma unroll
    for (unsigned p = 0; p < pairs; ++p) {
      smallest =
          min(smallest, min(gemm::nonzero_rank(pair(r, p).x), gemm::nonzero_rank(pair(r, p).y)));
    }
    const float bound = faint_below * power_of_two(-exponent);
    // Not nonzero_rank(bound), which ptxas 13.0 wrongly folds to the rank of zero.
    return smallest < 2 * __float_as_uint(bound) ? 2 * pairs * faint_error : 0;
  }

  __device__ void split(unsigned r, unsigned p, int exponent, unsigned& high, unsigned& low) const {
    const float scale = power_of_two(exponent);
    split_pair({pair(r, p).x * scale, pair(r, p).y * scale}, high, low);
  }

 private:
  __device__ void load_any(const Lines& from, Size line, unsigned depth) {
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned r = AlongDepth ? i / 2 : i % 2;
      const unsigned second = AlongDepth ? i % 2 : i / 2;
      const float* at = from.at(line + r, depth + second);
      const int left = line + r < from.count ? from.k - depth - second : 0;
#pragma unroll
      for (int p = 0; p < pairs; ++p, at += 8 * from.strides.depth) {
        (i % 2 == 0 ? loaded[i / 2][p].x : loaded[i / 2][p].y) = 8 * p < left ? __ldg(at) : 0;
      }
    }
  }
};

__device__ inline float sum_over_quad(float value) {
  value += __shfl_xor_sync(~0U, value, 1);
  return value + __shfl_xor_sync(~0U, value, 2);
}

}  // namespace ptxrt::split
