// The epilogue of every GEMM kernel: C = alpha accumulator + beta C.
#pragma once

#include "common/vector.cuh"
#include "gemm/params.hpp"

namespace ptxrt::ops::gemm {

/// The default predicate of a store: every row is wanted.
struct Always {
  constexpr bool operator()(int) const { return true; }
};

/// The elements (i, j) for which j - i is from `first` to `last`.
struct Diagonals {
  int first;
  int last;

  __device__ bool have(int i, int j) const { return first <= j - i && j - i <= last; }

  /// Whether they have all of the first `rows` x `columns` elements.
  __device__ bool cover(int rows, int columns) const {
    return have(rows - 1, 0) && have(0, columns - 1);
  }
};

template <class Real>
struct Epilogue {
  Real* c;
  Size m, n, pitch;
  Real alpha, beta;
  Part part = Part::whole;

  __device__ Epilogue(Real* matrix, const GemmParams& p, Part part = Part::whole)
      : c(matrix), m(p.m), n(p.n), pitch(p.ldc), alpha(p.alpha), beta(p.beta), part(part) {}

  __device__ Epilogue(Real* matrix, Size rows, Size columns, Size ld, Real alpha, Real beta)
      : c(matrix), m(rows), n(columns), pitch(ld), alpha(alpha), beta(beta) {}

  /// Makes later stores write the plain accumulators to another matrix.
  __device__ void redirect_to(Real* matrix, Size ld) {
    c = matrix;
    pitch = ld;
    alpha = 1;
    beta = 0;
    part = Part::whole;
  }

  /// The elements of `part`, counted from (top, left).
  __device__ Diagonals diagonals(Size top, Size left) const {
    constexpr int far = 1 << 30;
    const int main = static_cast<int>(top - left);
    return {part == Part::upper ? main : -far, part == Part::lower ? main : far};
  }

  /// The epilogue of one product of a batch. With split-K over gridDim.y, it writes an m x n matrix
  /// of `partials`, which has the whole batch for each slice in turn.
  static __device__ Epilogue of_slice(Real* c, Real* partials, const GemmParams& p, Size product) {
    Epilogue chosen(p.batch.c.of(c, product), p);
    if (gridDim.y != 1)
      chosen.redirect_to(partials + (blockIdx.y * p.batch.count + product) * p.m * p.n, p.n);
    return chosen;
  }

  /// Prefetches into L2 the tile of C that a later store will read. A group of `Threads` threads
  /// shares the work.
  template <int Rows, int Columns, int Threads>
  __device__ void prefetch(Size top, Size left) const {
    constexpr int line_values = 128 / sizeof(Real);
    if (beta == 0) return;
    for (int i = threadIdx.x % Threads; i < Rows * Columns / line_values; i += Threads) {
      const Size row = top + i / (Columns / line_values);
      const Size column = left + i % (Columns / line_values) * line_values;
      if (row < m && column < n) prefetch_to_l2(c + row * pitch + column);
    }
  }

  __device__ void store(Size row, Size column, Real sum) const {
    if (row >= m || column >= n || !diagonals(row, column).have(0, 0)) return;
    Real& element = c[row * pitch + column];
    element = beta != 0 ? fma(beta, element, alpha * sum) : alpha * sum;
  }

  /// Stores a thread's accumulators. Vector r starts `offset(r)` rows and columns from `top` and
  /// `left`, and the last vector is the furthest in both. Columns are multiples of Count. All loads
  /// of C come before the first store, so that they overlap.
  template <int Count, int Vectors, class Offset, class Wanted = Always>
  __device__ void store(Size top, Size left, Vector<Real, Count> (&sums)[Vectors], Offset offset,
                        Wanted wanted = {}) const {
    Real* const origin = c + top * pitch + left;
    const int2 last = offset(Vectors - 1);
    const Diagonals band = diagonals(top, left);
    const bool has_vectors =
        is_vector_aligned<Count>(c, pitch) && band.cover(last.x + 1, last.y + Count);
    if (has_vectors && top + last.x < m && left + last.y + Count <= n) {
      using Whole = Vector<Real, Count>;
      return update([&](auto visit) {
#pragma unroll
        for (int r = 0; r < Vectors; ++r) {
          if (wanted(r))
            visit(reinterpret_cast<Whole&>(origin[offset(r).x * pitch + offset(r).y]), sums[r]);
        }
      });
    }
    const int rows = top < m ? min(m - top, Size(last.x + 1)) : 0;
    const int columns = left < n ? min(n - left, Size(last.y + Count)) : 0;
    // A kernel with more accumulators has no registers to spare, and few of its tiles are ragged.
    if constexpr (Count > 1 && Vectors * Count <= 32) {
      if (has_vectors && columns % Count == 0)
        return store_ragged<Count>(origin, rows, columns, band, sums, offset, wanted);
    }
    store_ragged<1>(origin, rows, columns, band, sums, offset, wanted);
  }

 private:
  /// Stores what lies within `rows` x `columns` from `origin`, Width values at a time. If Width is
  /// more than 1, `band` must have all of that.
  template <int Width, int Count, int Vectors, class Offset, class Wanted>
  __device__ void store_ragged(Real* origin, int rows, int columns, Diagonals band,
                               Vector<Real, Count> (&sums)[Vectors], Offset offset,
                               Wanted wanted) const {
    update([&](auto visit) {
      using Piece = Vector<Real, Width>;
      // The empty asm hides these values from the compiler, which would otherwise keep every
      // address derived from them in registers.
      Size row_pitch = pitch;
      asm volatile("" : "+r"(rows), "+r"(columns), "+l"(row_pitch));
#pragma unroll
      for (int e = 0; e < Vectors * Count; e += Width) {
        const int i = offset(e / Count).x;
        const int j = offset(e / Count).y + e % Count;
        if (!wanted(e / Count) || i >= rows || j >= columns || (Width == 1 && !band.have(i, j)))
          continue;
        visit(reinterpret_cast<Piece&>(origin[i * row_pitch + j]),
              reinterpret_cast<Piece&>(sums[e / Count].values[e % Count]));
      }
    });
  }

  /// `for_each(visit)` calls visit(vector of C, its accumulators) for each vector. With beta = 0, C
  /// is not read.
  template <class ForEach>
  __device__ void update(ForEach for_each) const {
    for_each([&](const auto&, auto& sums) {
      for (Real& sum : sums.values) sum *= alpha;
    });
    if (beta != 0) {
      for_each([&](auto old, auto& sums) {
#pragma unroll
        for (int e = 0; e < sizeof sums / sizeof(Real); ++e)
          sums.values[e] = fma(beta, old.values[e], sums.values[e]);
      });
    }
    for_each([](auto& vector, const auto& sums) { store_vector(vector, sums); });
  }
};

}  // namespace ptxrt::ops::gemm
