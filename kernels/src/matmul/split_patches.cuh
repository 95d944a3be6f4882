// Turns A and B into panels in two passes, for any K: one finds each line's peak, one scales and
// splits. Both are bound by memory, and take both operands in one launch.
#pragma once

#include "split_scale.cuh"

namespace ptxrt::split {

/// One chunk of 64 lines, staged in shared memory so that global reads are coalesced whichever way
/// the operand lies. A thread then works on runs.
class Patch {
 public:
  static constexpr unsigned lines_per_pass = patch_threads / runs_per_chunk;

  /// Loads patch number `index`; those of `a` come first. Outside the operand it holds zeros.
  __device__ Patch(unsigned index, const Operand& a, const Operand& b, Size k)
      : chunks_(chunks_of(k)) {
    const unsigned a_patches = a.padded_lines / patch_lines * chunks_;
    operand_ = index < a_patches ? a : b;
    if (index >= a_patches) index -= a_patches;

    // Neighbouring blocks read neighbouring memory.
    const bool along_depth = operand_.strides.depth == 1;
    const unsigned patches_across = operand_.padded_lines / patch_lines;
    chunk_ = along_depth ? index % chunks_ : index / patches_across;
    first_line_ = Size{along_depth ? index / chunks_ : index % patches_across} * patch_lines;
    along_depth ? load<true>(k) : load<false>(k);
    __syncthreads();
  }

  /// The i-th value of this thread's run in `line`.
  __device__ float value(unsigned line, unsigned i) const {
    return staged()[line][threadIdx.x % runs_per_chunk * run_values + i];
  }

  __device__ LineRange& range(unsigned line) const { return operand_.ranges[first_line_ + line]; }

  /// Splits and writes this thread's run in `line`.
  template <class Value>
  __device__ void write(unsigned line, Value value) const {
    const Size panel = first_line_ / panel_lines * chunks_ + chunk_;
    pack_run(operand_.panels + panel * panel_bytes, first_line_ % panel_lines + line,
             threadIdx.x % runs_per_chunk, value);
  }

 private:
  using Staged = float[patch_lines][chunk_depth + 1];  // padded against bank conflicts
  static __device__ Staged& staged() {
    __shared__ Staged values;
    return values;
  }

  template <bool AlongDepth>
  __device__ void load(Size k) const {
    static_assert(patch_lines == chunk_depth);
    constexpr unsigned step = patch_threads / chunk_depth;
    const Size first_depth = Size{chunk_} * chunk_depth;
    const Size first_inner = AlongDepth ? first_depth : first_line_;
    const Size first_outer = AlongDepth ? first_line_ : first_depth;
    const Size inner_size = AlongDepth ? k : operand_.lines;
    const Size outer_size = AlongDepth ? operand_.lines : k;
    const Size stride = AlongDepth ? operand_.strides.line : operand_.strides.depth;
    const unsigned inner = threadIdx.x % chunk_depth;

    float values[chunk_depth / step];
#pragma unroll
    for (unsigned i = 0; i < chunk_depth / step; ++i) {
      const Size outer = first_outer + threadIdx.x / chunk_depth + i * step;
      const bool inside = outer < outer_size && first_inner + inner < inner_size;
      values[i] = inside ? __ldg(operand_.values + outer * stride + first_inner + inner) : 0;
    }
#pragma unroll
    for (unsigned i = 0; i < chunk_depth / step; ++i) {
      const unsigned outer = threadIdx.x / chunk_depth + i * step;
      (AlongDepth ? staged()[outer][inner] : staged()[inner][outer]) = values[i];
    }
  }

  Operand operand_;
  unsigned chunks_;
  unsigned chunk_;
  Size first_line_;
};

/// Raises the peak of each of the patch's lines to the largest magnitude in the patch.
__device__ inline void measure(const Patch& patch) {
  for (unsigned line = threadIdx.x / runs_per_chunk; line < patch_lines;
       line += Patch::lines_per_pass) {
    unsigned peak = 0;
#pragma unroll
    for (unsigned i = 0; i < run_values; ++i)
      peak = max(peak, magnitude_bits(patch.value(line, i)));
#pragma unroll
    for (unsigned other = 1; other < runs_per_chunk; other *= 2) {
      peak = max(peak, __shfl_xor_sync(~0U, peak, other));
    }
    if (threadIdx.x % runs_per_chunk == 0) atomicMax(&patch.range(line).peak_bits, peak);
  }
}

/// Scales the patch, writes its high and low parts, and counts its faint values.
__device__ inline void pack(const Patch& patch) {
  for (unsigned line = threadIdx.x / runs_per_chunk; line < patch_lines;
       line += Patch::lines_per_pass) {
    const float scale = power_of_two(scale_exponent(patch.range(line).peak_bits));
    unsigned faint = 0;
    patch.write(line, [&](unsigned i) {
      const float value = patch.value(line, i);
      faint += is_faint(value, scale);
      return value * scale;
    });
    if (faint != 0) atomicAdd(&patch.range(line).faint, faint);
  }
}

}  // namespace ptxrt::split
