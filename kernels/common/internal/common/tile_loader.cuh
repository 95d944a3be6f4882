// Copies a tile of a matrix from global to shared memory with cp.async, whatever the strides.
#pragma once

#include "common/cp_async.cuh"
#include "common/vector.cuh"

namespace ptxrt::ops {

/// The ways in which Threads threads share the copy of a tile of Outer x Inner values.
template <class Real, int Outer, int Inner, int Threads>
struct CopyPatterns {
  /// Each thread copies Count values at a time, and RowThreads adjacent threads share a row. The
  /// threads form a grid of `down` x `across`, which moves over the tile.
  template <int Count, int RowThreads, bool IsTransposing = false>
  struct Pattern {
    static constexpr int count = Count;
    static constexpr bool is_transposing = IsTransposing;
    static constexpr int down = Threads / RowThreads < Outer ? Threads / RowThreads : Outer;
    static constexpr int across = Threads / down;
    static_assert(Inner % (across * Count) == 0 && Outer % down == 0);

    /// The position of a thread's first value.
    static constexpr int row(unsigned thread) { return thread / RowThreads % down; }
    static constexpr int column(unsigned thread) {
      return (thread % RowThreads + thread / (RowThreads * down) * RowThreads) * Count;
    }
  };

  static constexpr int vector = 16 / sizeof(Real);

  using Vectors = Pattern<vector, Inner / vector>;
  using Elements = Pattern<1, (Inner < 32 ? Inner : 32)>;

  /// For global memory whose outer index is contiguous. A warp reads four runs of eight values.
  using Transposing = Pattern<1, 4, true>;
};

/// Loads tiles of Outer x Inner values. In shared memory the inner index is contiguous, and rows
/// are Pitch values apart. The fast path is for global memory whose inner index is contiguous too;
/// with `Transposing`, for one whose outer index is. With `WholePaths`, whole tiles of every other
/// layout are copied without bounds checks too.
template <class Real, int Outer, int Inner, int Pitch, int Threads, bool Transposing,
          bool WholePaths>
class TileLoader {
 public:
  /// `origin` is the first tile's first element. The strides are those of global memory.
  __device__ TileLoader(const Real* origin, Size outer_stride, Size inner_stride)
      : origin_(origin),
        outer_stride_(outer_stride),
        inner_stride_(inner_stride),
        vectorized_(inner_stride == 1 && is_vector_aligned<vector>(origin, outer_stride)) {}

  /// Starts the copy. The tile is zero-filled beyond `outer` x `inner`.
  __device__ void load(Real* tile, int outer, int inner) const {
    const bool whole = outer == Outer && inner == Inner;
    if (whole) {
      const unsigned thread = threadIdx.x % Threads;
      if (Transposing && outer_stride_ == 1)
        return copy<typename Patterns::Transposing, true>(tile, thread, outer, inner, inner_stride_,
                                                          1);
      if (!Transposing && vectorized_)
        return copy<typename Patterns::Vectors, true>(tile, thread, outer, inner, 1, outer_stride_);
    }
    // The empty asm hides these values from the compiler, which would otherwise keep every address
    // derived from them in registers.
    unsigned thread = threadIdx.x % Threads;
    Size outer_stride = outer_stride_;
    Size inner_stride = inner_stride_;
    asm volatile(""
                 : "+r"(thread), "+r"(outer), "+r"(inner), "+l"(outer_stride), "+l"(inner_stride));
    if (WholePaths && whole && inner_stride_ == 1)
      return copy<typename Patterns::Elements, true>(tile, thread, outer, inner, 1, outer_stride);
    if (WholePaths && whole)
      return copy<typename Patterns::Transposing, true>(tile, thread, outer, inner, inner_stride,
                                                        outer_stride);
    // A row may end its allocation, so no vector may reach past the row.
    if (inner % vector == 0 && vectorized_)
      return copy<typename Patterns::Vectors>(tile, thread, outer, inner, 1, outer_stride);
    if (inner_stride_ == 1)
      return copy<typename Patterns::Elements>(tile, thread, outer, inner, 1, outer_stride);
    copy<typename Patterns::Transposing>(tile, thread, outer, inner, inner_stride, outer_stride);
  }

  __device__ void advance(Size elements) { origin_ += elements; }

 private:
  using Patterns = CopyPatterns<Real, Outer, Inner, Threads>;
  static constexpr int vector = Patterns::vector;

  /// The pattern's count divides `inner`.
  template <class Pattern, bool Whole = false>
  __device__ void copy(Real* tile, unsigned thread, int outer, int inner, Size inner_stride,
                       Size outer_stride) const {
    const int row = Pattern::row(thread);
    const int column = Pattern::column(thread);
    const Real* from = origin_ + row * outer_stride + column * inner_stride;
#pragma unroll Whole ? Outer : 4
    for (int i = 0; i < Outer; i += Pattern::down) {
#pragma unroll Whole ? Inner : 4
      for (int j = 0; j < Inner; j += Pattern::across * Pattern::count) {
        ampere::cp_async<Pattern::count * sizeof(Real)>(
            tile + (row + i) * Pitch + column + j, from + j * inner_stride,
            Whole || (i < outer - row && j < inner - column));
      }
      from += Pattern::down * outer_stride;
    }
  }

  const Real* origin_;
  Size outer_stride_;
  Size inner_stride_;
  bool vectorized_;
};

}  // namespace ptxrt::ops
