// FP32 C = alpha A B + beta C for K up to 448, on Hopper's FP16 tensor cores, in one launch and
// with no workspace. The split and its guard are those of split.cu.
//
// A block splits 128 lines of one operand, the *held* one, and keeps them in shared memory. Each of
// its two warpgroups then takes strips of 64 lines of the other, *streamed* one, straight from
// global memory into registers, and splits them there; so a very wide or tall operand is never
// written again. While one warpgroup splits or stores, the other multiplies.
//
// A streamed line is scaled chunk by chunk, and the scale is undone as each chunk's sum is added to
// the total. An element that fails the guard is computed again at once, by fused multiply-adds.
//
// Parameter: STREAM (a or b).

#include "../hopper.cuh"
#include "resident_chunk.cuh"

using namespace ptxrt;
using namespace ptxrt::split;
using hopper::Descriptor;
using hopper::Fragment;

namespace {

enum class Side { a, b };
constexpr bool streams_a = Side::STREAM == Side::a;

using HeldChunk = Chunk<!streams_a>;
using StreamedChunk = Chunk<streams_a>;

/// What the last step needs of the held lines.
struct alignas(16) HeldLines {
  float peak[panel_lines];  ///< After scaling.
  float loss[panel_lines];  ///< Likewise.
  float unscale[panel_lines];
};
static_assert(sizeof(HeldLines) == resident_line_bytes);

/// What the guard needs of a thread's two streamed lines, unscaled.
struct StreamedLines {
  float peak[2] = {};
  float loss[2] = {};
};

struct Resident {
  Lines held;
  Lines streamed;
  gemm::Output<float> output;
  Size first_held;
  unsigned chunks;
  unsigned char* panels;
  HeldLines* held_lines;

  /// Each warp scales and splits 16 lines, into panels as split_layout.hpp describes them.
  __device__ void hold() const {
    const unsigned warps_line = threadIdx.x / 32 * 16;
    const unsigned line = warps_line + HeldChunk::first_line();
    HeldChunk chunk;
    float peak[2] = {};
    for (unsigned i = 0; i < chunks; ++i) {
      chunk.load(held, first_held + warps_line, i);
      for (unsigned r = 0; r < 2; ++r) peak[r] = fmaxf(peak[r], chunk.peak(r));
    }
    const int exponent[] = {scale_exponent(__float_as_uint(peak[0])),
                            scale_exponent(__float_as_uint(peak[1]))};
    float loss[2] = {};
    for (unsigned i = chunks; i-- > 0;) {
      if (i + 1 != chunks) chunk.load(held, first_held + warps_line, i);
#pragma unroll
      for (unsigned e = 0; e < 2 * HeldChunk::pairs; ++e) {
        const unsigned row = line + e % 2;
        auto* high = reinterpret_cast<unsigned*>(panels + i * panel_bytes + row * 128 +
                                                 (e / 2 ^ row % 8) * 16) +
                     threadIdx.x % 4;
        chunk.split(e % 2, e / 2, exponent[e % 2], high[0], high[plane_bytes / 4]);
      }
      for (unsigned r = 0; r < 2; ++r) loss[r] += chunk.loss(r, exponent[r]);
    }
    for (unsigned r = 0; r < 2; ++r) {
      loss[r] = sum_over_quad(loss[r]);
      if (threadIdx.x % 4 != 0) continue;
      held_lines->peak[line + r] = peak[r] * power_of_two(exponent[r]);
      held_lines->loss[line + r] = loss[r];
      held_lines->unscale[line + r] = power_of_two(-exponent[r]);
    }
    hopper::fence_async_proxy();
  }

  /// Takes every `step`-th strip. Chunks go from last to first: the guard judges by the final one,
  /// which should be a full one.
  __device__ void stream(Size first_strip, Size step) const {
    const Size warps_offset = threadIdx.x % 128 / 32 * 16;
    float held_loss = 0;
    for (const float loss : held_lines->loss) held_loss = fmaxf(held_loss, loss);
    StreamedChunk chunk;
    chunk.load(streamed, first_strip * strip_lines + warps_offset, chunks - 1);
    for (Size top = first_strip * strip_lines; top < streamed.count; top += step * strip_lines) {
      const Size next_top = top + step * strip_lines;
      Fragment total = {};
      Fragment partial;
      StreamedLines lines;
      float unscale[2];
      for (unsigned i = chunks - 1;; --i) {
        prefetch(next_top, i);
        multiply(partial, chunk, i, lines, unscale, [&] {
          chunk.load(streamed, (i != 0 ? top : next_top) + warps_offset, (i != 0 ? i : chunks) - 1);
        });
        if (i == 0) break;
#pragma unroll
        for (unsigned e = 0; e < 64; ++e) total[e] = fmaf(partial[e], unscale[e / 2 % 2], total[e]);
      }
      finish(top + warps_offset + StreamedChunk::first_line(), total, partial, unscale, lines,
             held_loss);
    }
  }

 private:
  /// A warpgroup's 128 threads ask for 128 bytes each.
  __device__ void prefetch(Size top, unsigned chunk) const {
    const unsigned across = threadIdx.x % 128 / 2;
    const unsigned along = threadIdx.x % 2 * 32;
    const bool along_depth = streamed.strides.depth == 1;
    const Size line = top + (along_depth ? across : along);
    const unsigned depth = chunk * chunk_depth + (along_depth ? along : across);
    if (line < streamed.count && depth < streamed.k) gemm::prefetch_to_l2(streamed.at(line, depth));
  }

  /// partial = the three products of chunk i. `refill` is called once `chunk` is free.
  template <class Refill>
  __device__ void multiply(Fragment& partial, const StreamedChunk& chunk, unsigned i,
                           StreamedLines& lines, float (&unscale)[2], Refill refill) const {
    constexpr unsigned steps = chunk_depth / 16;
    unsigned high[steps][4], low[steps][4];
#pragma unroll
    for (unsigned r = 0; r < 2; ++r) {
      // With this limit, whatever could underflow in the total counts as faint.
      const float peak = chunk.peak(r);
      const int exponent = min(scale_exponent(__float_as_uint(peak)), 100);
      unscale[r] = power_of_two(-exponent);
      lines.peak[r] = fmaxf(lines.peak[r], peak);
      lines.loss[r] += chunk.loss(r, exponent) * unscale[r];
#pragma unroll
      for (unsigned p = 0; p < StreamedChunk::pairs; ++p) {
        chunk.split(r, p, exponent, high[p / 2][p % 2 * 2 + r], low[p / 2][p % 2 * 2 + r]);
      }
    }
    hopper::pin(high);
    hopper::pin(low);
    refill();

    const Descriptor panel(hopper::shared_address(panels) + i * panel_bytes);
    hopper::mma_begin();
    hopper::mma_set(partial, low[0], panel);
#pragma unroll
    for (unsigned s = 1; s < steps; ++s) hopper::mma_add(partial, low[s], panel + 32 * s);
#pragma unroll
    for (unsigned s = 0; s < steps; ++s)
      hopper::mma_add(partial, high[s], panel + plane_bytes + 32 * s);
#pragma unroll
    for (unsigned s = 0; s < steps; ++s) hopper::mma_add(partial, high[s], panel + 32 * s);
    hopper::mma_finish(partial);
  }

  /// Which of the block's held lines a fragment's element e belongs to.
  static __device__ unsigned held_line(unsigned e) {
    return e / 4 * 8 + threadIdx.x % 4 * 2 + e % 2;
  }

  /// A bit for each element that fails the guard. `held_loss` is the largest of any held line.
  __device__ unsigned long long judge(const Fragment& total, const Fragment& last,
                                      float (&unscale)[2], StreamedLines lines,
                                      float held_loss) const {
    const float allowance = chunks * 0x1p-24F;
    const auto magnitude = [&](unsigned e) {
      return fmaf(fabsf(last[e]), unscale[e / 2 % 2], fabsf(total[e]));
    };
    const auto passes = [&](unsigned r, float peak, float loss, float least, float most) {
      return lines.loss[r] * peak + loss * lines.peak[r] <= allowance * least && most <= 0x1p127F;
    };

    // Nearly always, even the worst loss is small beside the least magnitude.
    float least[] = {0x1p127F, 0x1p127F};
    float sum[2] = {};
    for (float& loss : lines.loss) loss = sum_over_quad(loss);
#pragma unroll
    for (unsigned e = 0; e < 64; ++e) {
      least[e / 2 % 2] = fminf(least[e / 2 % 2], magnitude(e));
      sum[e / 2 % 2] += magnitude(e);
    }
    if (passes(0, 0x1p15F, held_loss, least[0], sum[0]) &&
        passes(1, 0x1p15F, held_loss, least[1], sum[1]))
      return 0;

    asm volatile(""
                 : "+f"(unscale[0]), "+f"(unscale[1]));  // or all the magnitudes are kept for here
    unsigned long long suspects = 0;
#pragma unroll
    for (unsigned e = 0; e < 64; ++e) {
      const unsigned other = held_line(e);
      const float size = magnitude(e);
      if (!passes(e / 2 % 2, held_lines->peak[other], held_lines->loss[other], size, size))
        suspects |= 1ULL << e;
    }
    return suspects;
  }

  __device__ void finish(Size line, Fragment& total, const Fragment& last, float (&unscale)[2],
                         const StreamedLines& lines, float held_loss) const {
    const unsigned long long suspects = judge(total, last, unscale, lines, held_loss);
#pragma unroll
    for (unsigned e = 0; e < 64; ++e)
      total[e] = fmaf(last[e], unscale[e / 2 % 2], total[e]) * held_lines->unscale[held_line(e)];
    if (suspects != 0) repair(line, total, suspects);

    // Each four elements of the fragment are a square of C.
    gemm::Run<float, 2> pairs[32];
#pragma unroll
    for (unsigned e = 0; e < 64; ++e) {
      const unsigned row = streams_a ? e / 2 % 2 : e % 2;
      pairs[e / 4 * 2 + row].values[streams_a ? e % 2 : e / 2 % 2] = total[e];
    }
    const Size other = first_held + held_line(0);
    output.store(streams_a ? line : other, streams_a ? other : line, pairs, [](int r) {
      return streams_a ? int2{r % 2, r / 2 * 8} : int2{r / 2 * 8 + r % 2, 0};
    });
  }

  __device__ void repair(Size line, Fragment& total, unsigned long long suspects) const {
    for (; suspects != 0; suspects &= suspects - 1) {
      const unsigned suspect = __ffsll(suspects) - 1;
      const Size mine = line + suspect / 2 % 2;
      const Size other = first_held + held_line(suspect);
      if (mine >= streamed.count || other >= held.count) continue;
      float sum = 0;
#pragma unroll 4
      for (unsigned i = 0; i < held.k; ++i)
        sum = fmaf(*streamed.at(mine, i), *held.at(other, i), sum);
#pragma unroll
      for (unsigned e = 0; e < 64; ++e) total[e] = e == suspect ? sum : total[e];
    }
  }
};

}  // namespace

/// gridDim.x counts the held operand's panels, and gridDim.y the blocks that share each.
extern "C" __global__ void __launch_bounds__(resident_threads, 1)
    matmul(const float* a, const float* b, float* c,
           const __grid_constant__ gemm::Problem problem) {
  extern __shared__ __align__(1024) unsigned char panels[];
  const unsigned k = problem.k;
  const unsigned chunks = max(1U, (k + chunk_depth - 1) / chunk_depth);
  const Lines rows{a, problem.m, problem.a, k};
  const Lines columns{b, problem.n, problem.b, k};
  const Resident block{streams_a ? columns : rows,
                       streams_a ? rows : columns,
                       {c, problem},
                       Size{blockIdx.x} * panel_lines,
                       chunks,
                       panels,
                       reinterpret_cast<HeldLines*>(panels + chunks * panel_bytes)};
  block.hold();
  __syncthreads();
  block.stream(2 * blockIdx.y + hopper::warpgroup(), 2 * gridDim.y);
}
