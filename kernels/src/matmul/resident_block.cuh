// What a block of resident.cu does with its held lines and with the strips that it is given.
#pragma once

#include "resident_sources.cuh"

namespace ptxrt::split {

using hopper::Descriptor;
using hopper::Fragment;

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

template <bool StreamsA>
struct Resident {
  using HeldChunk = Chunk<!StreamsA>;
  using StreamedChunk = Chunk<StreamsA>;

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

  /// Multiplies this warpgroup's strips. Chunks go from last to first: the guard judges by the
  /// final one, which should be a full one.
  template <class Source>
  __device__ void stream(Strips strips, Source source) const {
    float held_loss = 0;
    for (const float loss : held_lines->loss) held_loss = fmaxf(held_loss, loss);
    for (Size top = strips.first; top < streamed.count; top += strips.step) {
      Fragment total = {};
      Fragment partial;
      StreamedLines lines;
      float unscale[2];
      for (unsigned i = chunks - 1;; --i) {
        multiply(partial, source.take(top, i), i, lines, unscale, [&] { source.release(top, i); });
        if (i == 0) break;
#pragma unroll
        for (unsigned e = 0; e < 64; ++e) total[e] = fmaf(partial[e], unscale[e / 2 % 2], total[e]);
      }
      finish(top + Strips::warps_line() + StreamedChunk::first_line(), total, partial, unscale,
             lines, held_loss);
    }
  }

 private:
  /// partial = the three products of chunk i. `release` is called once `chunk` is free.
  template <class Release>
  __device__ void multiply(Fragment& partial, const StreamedChunk& chunk, unsigned i,
                           StreamedLines& lines, float (&unscale)[2], Release release) const {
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
    release();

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
      const unsigned row = StreamsA ? e / 2 % 2 : e % 2;
      pairs[e / 4 * 2 + row].values[StreamsA ? e % 2 : e / 2 % 2] = total[e];
    }
    const Size other = first_held + held_line(0);
    output.store(StreamsA ? line : other, StreamsA ? other : line, pairs, [](int r) {
      return StreamsA ? int2{r % 2, r / 2 * 8} : int2{r / 2 * 8 + r % 2, 0};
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

}  // namespace ptxrt::split
