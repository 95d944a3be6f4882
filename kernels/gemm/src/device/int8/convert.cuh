// The two passes over A and B: one measures each line, and one scales a panel's lines, rounds them
// to integers and packs their residues.
//
// Eight threads share a line, and each takes every eighth value of a chunk. A warp then reads whole
// sectors whichever way the operand lies. The order of K within a packed tile does not matter.
#pragma once

#include "residues.cuh"

namespace ptxrt::ops::int8 {

constexpr unsigned thread_values = chunk_k / line_threads;
static_assert(thread_values == sample_step);

/// One thread's share of a line. Beyond K, and in a line that the operand lacks, it reads zeros.
class LineReader {
 public:
  __device__ LineReader(const double* a, const double* b, const gemm::GemmParams& p, bool is_a,
                        Size line, bool exists)
      : step_(is_a ? p.a.k : p.b.k),
        origin_(is_a ? p.batch.a.of(a, 0) + line * p.a.mn : p.batch.b.of(b, 0) + line * p.b.mn),
        k_(exists ? p.k : 0) {}

  static __device__ unsigned lane() { return threadIdx.x % line_threads; }
  static __device__ unsigned position(unsigned chunk, unsigned i) {
    return chunk * chunk_k + i * line_threads + lane();
  }

  __device__ void read(unsigned chunk, double (&values)[thread_values]) const {
#pragma unroll
    for (unsigned i = 0; i < thread_values; ++i) values[i] = at(position(chunk, i));
  }

  /// The thread's sampled magnitude. Its place is hashed, so that no periodic pattern escapes it.
  __device__ double sample(unsigned chunk) const {
    return fabs(at(position(chunk, (chunk * line_threads + lane()) * 0x9E3779B9U >> 28)));
  }

 private:
  __device__ double at(unsigned position) const {
    return position < k_ ? __ldg(origin_ + position * step_) : 0;
  }

  Size step_;
  const double* origin_;
  unsigned k_;
};

/// Gives each of a line's threads the combination of all their values.
template <class T, class Combine>
__device__ inline T over_line(T value, Combine combine) {
#pragma unroll
  for (unsigned step = line_threads / 2; step != 0; step /= 2)
    value = combine(value, __shfl_xor_sync(~0U, value, step));
  return value;
}

}  // namespace ptxrt::ops::int8

/// Summarises A's lines and then B's, and clears the Control.
extern "C" __global__ void __launch_bounds__(ptxrt::ops::int8::measure_threads, 8)
    matmul_measure(const double* a, const double* b,
                   const __grid_constant__ ptxrt::ops::gemm::GemmParams params,
                   const __grid_constant__ ptxrt::ops::int8::PanelProduct product,
                   const __grid_constant__ ptxrt::ops::int8::ModuliTable table) {
  using namespace ptxrt::ops::int8;
  const size_t index = (size_t{blockIdx.x} * measure_threads + threadIdx.x) / line_threads;
  if (blockIdx.x == 0 && threadIdx.x == 0) *product.control = {};
  const bool is_a = index < params.m;
  const size_t line = is_a ? index : index - params.m;
  const bool exists = index < params.m + params.n;
  const LineReader reader(a, b, params, is_a, line, exists);

  double squares = 0, largest = 0, largest_sample = 0;
  unsigned first = ~0U, end = 0;
  for (unsigned chunk = 0; chunk < product.chunks; ++chunk) {
    double values[thread_values];
    reader.read(chunk, values);
    largest_sample = fmax(largest_sample, reader.sample(chunk));
#pragma unroll
    for (unsigned i = 0; i < thread_values; ++i) {
      squares = fma(values[i], values[i], squares);
      largest = fmax(largest, fabs(values[i]));
      if (values[i] == 0) continue;
      first = min(first, reader.position(chunk, i));
      end = reader.position(chunk, i) + 1;
    }
  }
  const auto larger = [](auto x, auto y) { return max(x, y); };
  squares = over_line(squares, [](double x, double y) { return x + y; });
  LineSummary summary{.largest = over_line(largest, larger),
                      .largest_sample = over_line(largest_sample, larger),
                      .exponents = {},
                      .first_nonzero = ~over_line(~first, larger),
                      .end_nonzero = over_line(end, larger)};
  if (!exists || reader.lane() != 0) return;
  if (is_in_range(squares)) {
    for (int level = 0; level < levels; ++level)
      summary.exponents[level] = exponent_of(table.bases[level].max_norm * rsqrt(squares));
  } else if (summary.end_nonzero != 0) {
    summary.largest = nan("");
  }
  (is_a ? product.a : product.b).summaries[line] = summary;
}

/// Packs the first `a_blocks` groups of 32 lines from A's panel, and the rest of gridDim.x from
/// B's. gridDim.y counts the chunks.
extern "C" __global__ void __launch_bounds__(ptxrt::ops::int8::convert_threads, 3)
    matmul_convert(const double* a, const double* b,
                   const __grid_constant__ ptxrt::ops::gemm::GemmParams params,
                   const __grid_constant__ ptxrt::ops::int8::PanelProduct product,
                   const __grid_constant__ ptxrt::ops::int8::ModuliTable table, unsigned a_blocks) {
  using namespace ptxrt::ops;
  using namespace ptxrt::ops::int8;
  const int level = product.level();
  if (level == levels) return;
  const bool is_a = blockIdx.x < a_blocks;
  const Panel& panel = is_a ? product.a : product.b;
  const unsigned index =
      ((blockIdx.x - (is_a ? 0 : a_blocks)) * convert_threads + threadIdx.x) / line_threads;
  const unsigned chunk = blockIdx.y;
  const bool exists = index < panel.count;
  const LineReader reader(a, b, params, is_a, panel.line(index), exists);
  double values[thread_values];
  reader.read(chunk, values);
  const LineSummary* const summary = panel.summaries + panel.line(exists ? index : 0);
  const double scale = power_of_two(summary->exponents[level]);

  const double limit = faint_limit(params.k);
  long long integers[thread_values];
  unsigned faint = 0;
#pragma unroll
  for (unsigned i = 0; i < thread_values; ++i) {
    const double scaled = values[i] * scale;
    integers[i] = __double2ll_rn(scaled);
    faint += values[i] != 0 && fabs(scaled) < limit && (integers[i] == 0 || rint(scaled) != scaled);
  }

  const auto place = [&](unsigned plane, unsigned in_chunk, unsigned byte) {
    return panel.packed + product.packed_offset(index / tile_lines, plane) +
           Size{in_chunk} * tile_bytes + split::swizzled(index % tile_lines, byte);
  };
  // The last chunk's threads also pad the samples and the counts with zeros.
  const unsigned padded_chunks = product.sample_chunks() * sample_step;
  unsigned sample = __double2uint_rz(reader.sample(chunk) * scale *
                                     power_of_two(-sample_exponent(*summary, level)));
  sample = min(sample, 127U);
  faint = over_line(faint, [](unsigned x, unsigned y) { return x + y; });
  for (unsigned at = chunk; at < (chunk + 1 == product.chunks ? padded_chunks : chunk + 1); ++at) {
    *place(sample_plane, at / sample_step, at % sample_step * line_threads + reader.lane()) =
        sample;
    if (reader.lane() == 0) panel.faint_counts[Size{index} * padded_chunks + at] = faint;
    sample = faint = 0;
  }

#pragma unroll 2
  for (unsigned plane = 0; plane < table.bases[level].count; ++plane) {
    const auto residue = [&](int i) { return residue_of(integers[i], table.moduli[plane]); };
    *reinterpret_cast<uint4*>(place(plane, chunk, reader.lane() * 16)) = {
        pack_bytes(0, residue), pack_bytes(4, residue), pack_bytes(8, residue),
        pack_bytes(12, residue)};
  }
}
