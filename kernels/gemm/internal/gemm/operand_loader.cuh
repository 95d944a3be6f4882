// Copies the K-tiles of A or of B to shared memory, one after another.
#pragma once

#include "common/compiler_hints.cuh"
#include "common/tile_loader.cuh"
#include "gemm/params.hpp"
#include "gemm/tile_shape.hpp"

namespace ptxrt::ops::gemm {

/// The K-tile of A, or else of B, in shared memory.
template <TileShape Shape, bool IsA>
struct KTileLayout {
  static constexpr int rows = IsA ? Shape.rows : Shape.columns;
  static constexpr int pitch = IsA ? Shape.a_pitch() : Shape.b_pitch();
  static constexpr bool is_k_major = IsA && !Shape.transposes_a();

  /// Whether global memory usually has the other order.
  static constexpr bool expects_transpose =
      IsA && Shape.transposes_a() && !Shape.expects_transposed_a;

  /// These pick, from a size or stride along M or N and one along K, that of the tile's outer or
  /// its contiguous index.
  template <class T>
  static constexpr T outer(T mn, T k) {
    return is_k_major ? mn : k;
  }
  template <class T>
  static constexpr T inner(T mn, T k) {
    return is_k_major ? k : mn;
  }
};

/// A group of `Threads` threads shares the work. This form works out its addresses anew for each
/// K-tile, which leaves the registers to the accumulators.
template <class Real, TileShape Shape, bool IsA, int Threads>
class OperandLoader {
  using Tile = KTileLayout<Shape, IsA>;

 public:
  /// `origin` is the first K-tile's first value, and the operand has `rows` of the tile's rows.
  __device__ OperandLoader(const Real* origin, const Strides& strides, int rows)
      : loader_(origin, Tile::outer(strides.mn, strides.k), Tile::inner(strides.mn, strides.k)),
        strides_(strides),
        rows_(rows) {}

  /// Starts a copy of `k_count` values of K. The rest of the tile is zero-filled.
  __device__ void load_next(Real* to, int k_count) {
    loader_.load(to, Tile::outer(rows_, k_count), Tile::inner(rows_, k_count));
    loader_.advance(Shape.tile_k * strides_.k);
  }

 private:
  /// FP32 has faster kernels for large products, so there the code would not pay.
  static constexpr bool has_whole_paths =
      sizeof(Real) == sizeof(double) || Shape.expects_any_strides;

  TileLoader<Real, Tile::outer(Tile::rows, Shape.tile_k), Tile::inner(Tile::rows, Shape.tile_k),
             Tile::pitch, Threads, Tile::expects_transpose, has_whole_paths>
      loader_;
  const Strides& strides_;
  int rows_;
};

/// This form holds its thread's addresses and bounds in registers, so that copies start right after
/// the mainloop's barrier. A small tile has too few warps to hide a delay there.
template <class Real, TileShape Shape, bool IsA, int Threads>
  requires(Shape.has_spare_registers())
class OperandLoader<Real, Shape, IsA, Threads> {
  using Tile = KTileLayout<Shape, IsA>;

 public:
  __device__ OperandLoader(const Real* origin, const Strides& strides, int rows)
      : strides_(strides) {
    const bool has_vectors = is_vector_aligned<vector>(origin, outer_stride()) &&
                             (Tile::is_k_major || rows % vector == 0);
    // The compiler cannot derive an opaque value again in the mainloop, so it keeps it.
    copies_ = Copies{opaque(inner_stride() != 1 ? transposing : has_vectors ? vectors : elements)};
    int row, column;
    with_pattern([&](auto pattern) {
      row = pattern.row(threadIdx.x % Threads);
      column = pattern.column(threadIdx.x % Threads);
    });
    from_ = origin + row * outer_stride() + column * inner_stride();
    to_ = opaque(row * Tile::pitch + column);
    own_k_ = opaque(Tile::is_k_major ? column : row);
    rows_left_ = opaque(rows - (Tile::is_k_major ? row : column));
  }

  __device__ void load_next(Real* to, int k_count) {
    with_pattern([&]<class Pattern>(Pattern) {
      // A row may end its allocation, so no vector may reach past the row.
      if (Pattern::count > 1 && Tile::is_k_major && k_count % vector != 0) [[unlikely]]
        return copy<Pattern, 1>(to, k_count);
      copy<Pattern, Pattern::count>(to, k_count);
    });
    from_ += Shape.tile_k * strides_.k;
  }

 private:
  static constexpr int outer = Tile::outer(Tile::rows, Shape.tile_k);
  static constexpr int inner = Tile::inner(Tile::rows, Shape.tile_k);
  using Patterns = CopyPatterns<Real, outer, inner, Threads>;
  static constexpr int vector = Patterns::vector;

  enum Copies : unsigned { vectors, elements, transposing };

  template <class Visit>
  __device__ void with_pattern(Visit visit) const {
    if (copies_ == vectors) return visit(typename Patterns::Vectors{});
    if (copies_ == elements) return visit(typename Patterns::Elements{});
    visit(typename Patterns::Transposing{});
  }

  /// Copies the thread's share of a K-tile, Width values at a time.
  template <class Pattern, int Width>
  __device__ void copy(Real* to, int k_count) const {
    int rows_left = rows_left_;
    Size row_step = Pattern::down * outer_stride();
    Size column_step = Pattern::is_transposing ? inner_stride() : 1;
    // The empty asm hides these values from the compiler, which would otherwise hold the address
    // and the predicate of every single value in registers.
    if constexpr (Width == 1) asm volatile("" : "+r"(rows_left), "+l"(row_step));
    if constexpr (Pattern::is_transposing) asm volatile("" : "+l"(column_step));
    const int outer_left = Tile::outer(rows_left, k_count - own_k_);
    const int inner_left = Tile::inner(rows_left, k_count - own_k_);
    const Real* from = from_;
#pragma unroll
    for (int i = 0; i < outer; i += Pattern::down, from += row_step) {
#pragma unroll
      for (int e = 0; e < inner / Pattern::across; e += Width) {
        // The column of the thread's e-th value in this row.
        const int j = e / Pattern::count * Pattern::across * Pattern::count + e % Pattern::count;
        ampere::cp_async<Width * sizeof(Real)>(to + to_ + i * Tile::pitch + j,
                                               from + j * column_step,
                                               i < outer_left && j < inner_left);
      }
    }
  }

  __device__ Size outer_stride() const { return Tile::outer(strides_.mn, strides_.k); }
  __device__ Size inner_stride() const { return Tile::inner(strides_.mn, strides_.k); }

  const Strides& strides_;
  Copies copies_;
  const Real* from_;  ///< The thread's first value in the next K-tile.
  int to_;            ///< That value's place in the tile.
  int own_k_;         ///< Its index along K within the tile.
  int rows_left_;     ///< The operand's rows, counted from its row.
};

}  // namespace ptxrt::ops::gemm
