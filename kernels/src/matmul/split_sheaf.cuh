// Turns A and B into panels in one pass, for a K that is short enough: a block keeps a few whole
// lines in its registers while it finds their peaks.
#pragma once

#include "output.cuh"
#include "split_scale.cuh"

namespace ptxrt::split {

/// Four neighbouring lanes take neighbouring runs of one line, so a warp moves whole sectors
/// whichever way the operand lies.
class Sheaf {
 public:
  /// Loads the lines from `first_line` on. Outside the operand they hold zeros.
  __device__ Sheaf(const Operand& operand, Size first_line, unsigned k)
      : operand_(operand), line_(first_line + own_line()), chunks_(chunks_of(k)) {
#pragma unroll
    for (unsigned r = 0; r < sheaf_runs_per_thread; ++r) {
      const unsigned depth = run(r) * run_values;
      load(values_[r],
           operand.values + line_ * operand.strides.line + depth * operand.strides.depth,
           line_ < operand.lines ? k - depth : 0);
    }
  }

  /// Writes the lines' panels and ranges. The whole block calls this.
  __device__ void prepare() const {
    __shared__ LineRange ranges[sheaf_lines];
    LineRange& range = ranges[own_line()];
    if (threadIdx.x < sheaf_lines) ranges[threadIdx.x] = {};
    __syncthreads();
    const unsigned peak = peak_bits();
    if (threadIdx.x % lanes == 0) atomicMax(&range.peak_bits, peak);
    __syncthreads();
    const unsigned faint = pack(power_of_two(scale_exponent(range.peak_bits)));
    if (faint != 0) atomicAdd(&range.faint, faint);
    __syncthreads();
    if (run(0) == 0) operand_.ranges[line_] = range;
  }

 private:
  static constexpr unsigned lanes = 32 / sheaf_lines;

  static __device__ unsigned own_line() { return threadIdx.x % 32 / lanes; }

  /// Where this thread's r-th run lies in its line.
  static __device__ unsigned run(unsigned r) {
    return (r * blockDim.x + threadIdx.x) / 32 * lanes + threadIdx.x % lanes;
  }

  /// `left` values remain in the line; it is negative beyond the end.
  __device__ void load(float (&values)[run_values], const float* at, int left) const {
    const gemm::Strides& strides = operand_.strides;
    if (left >= int{run_values} && strides.depth == 1 &&
        gemm::holds_runs<4>(operand_.values, strides.line)) {
#pragma unroll
      for (unsigned i = 0; i < run_values; i += 4) {
        const float4 four = __ldg(reinterpret_cast<const float4*>(at + i));
        values[i] = four.x, values[i + 1] = four.y, values[i + 2] = four.z, values[i + 3] = four.w;
      }
      return;
    }
#pragma unroll
    for (int i = 0; i < run_values; ++i, at += strides.depth) values[i] = i < left ? __ldg(at) : 0;
  }

  /// Of the warp's share of this thread's line.
  __device__ unsigned peak_bits() const {
    unsigned peak = 0;
#pragma unroll
    for (unsigned i = 0; i < sheaf_runs_per_thread * run_values; ++i)
      peak = max(peak, magnitude_bits(values_[i / run_values][i % run_values]));
#pragma unroll
    for (unsigned other = 1; other < lanes; other *= 2)
      peak = max(peak, __shfl_xor_sync(~0U, peak, other));
    return peak;
  }

  /// Returns how many of this thread's values are faint.
  __device__ unsigned pack(float scale) const {
    unsigned char* panels = operand_.panels + line_ / panel_lines * chunks_ * panel_bytes;
    unsigned faint = 0;
#pragma unroll
    for (unsigned r = 0; r < sheaf_runs_per_thread; ++r) {
      const unsigned chunk = run(r) / runs_per_chunk;
      if (chunk >= chunks_) break;
      pack_run(panels + chunk * panel_bytes, line_ % panel_lines, run(r) % runs_per_chunk,
               [&](unsigned i) {
                 faint += is_faint(values_[r][i], scale);
                 return values_[r][i] * scale;
               });
    }
    return faint;
  }

  const Operand& operand_;
  Size line_;
  unsigned chunks_;
  float values_[sheaf_runs_per_thread][run_values];
};

}  // namespace ptxrt::split
