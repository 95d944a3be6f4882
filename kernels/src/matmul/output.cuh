// The last step of every product: C = alpha sum + beta C.
#pragma once

#include "problem.hpp"

namespace ptxrt::gemm {

/// Neighbouring values that move in one instruction.
template <class Real, int Count>
struct alignas(sizeof(Real) * Count) Run {
  Real values[Count];
};

template <int Count, class Real>
__device__ inline bool holds_runs(const Real* matrix, Size pitch) {
  return reinterpret_cast<Size>(matrix) % (Count * sizeof(Real)) == 0 && pitch % Count == 0;
}

/// `to` is in global memory.
template <class Real, int Count>
__device__ inline void write(Run<Real, Count>& to, const Run<Real, Count>& from) {
  to = from;
}

/// The compiler would at times store the two floats apart.
__device__ inline void write(Run<float, 2>& to, const Run<float, 2>& from) {
  asm volatile("st.global.v2.f32 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(&to)),
               "f"(from.values[0]), "f"(from.values[1])
               : "memory");
}

__device__ inline void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

struct Always {
  constexpr bool operator()(int) const { return true; }
};

template <class Real>
struct Output {
  Real* c;
  Size m, n, pitch;
  Real alpha, beta;

  __device__ Output(Real* matrix, const Problem& p)
      : c(matrix), m(p.m), n(p.n), pitch(p.ldc), alpha(p.alpha), beta(p.beta) {}

  __device__ Output(Real* matrix, Size rows, Size columns, Size its_pitch, Real alpha, Real beta)
      : c(matrix), m(rows), n(columns), pitch(its_pitch), alpha(alpha), beta(beta) {}

  /// Sends the plain sums to another matrix instead.
  __device__ void divert(Real* matrix, Size its_pitch) {
    c = matrix;
    pitch = its_pitch;
    alpha = 1;
    beta = 0;
  }

  /// Where K is shared out over gridDim.y, this block's dense matrix among `parts` instead of C.
  __device__ Output or_part_of(Real* parts) const {
    Output part = *this;
    if (gridDim.y != 1) part.divert(parts + blockIdx.y * m * n, n);
    return part;
  }

  /// Has L2 fetch the part of C that a later store will read. Threads threads call it together.
  template <int Rows, int Columns, int Threads>
  __device__ void prefetch(Size top, Size left) const {
    constexpr int line = 128 / sizeof(Real);
    if (beta == 0) return;
    for (int i = threadIdx.x % Threads; i < Rows * Columns / line; i += Threads) {
      const Size row = top + i / (Columns / line);
      const Size column = left + i % (Columns / line) * line;
      if (row < m && column < n) prefetch_to_l2(c + row * pitch + column);
    }
  }

  __device__ void store(Size row, Size column, Real sum) const {
    if (row >= m || column >= n) return;
    Real& element = c[row * pitch + column];
    element = beta != 0 ? fma(beta, element, alpha * sum) : alpha * sum;
  }

  /// Stores a thread's runs. The r-th starts `place(r)` rows and columns from `top` and `left`, and
  /// the last is furthest in both; columns are multiples of Count. All of C that is needed is read
  /// before any is written, so that the reads overlap.
  template <int Count, int Runs, class Place, class Wanted = Always>
  __device__ void store(Size top, Size left, Run<Real, Count> (&sums)[Runs], Place place,
                        Wanted wanted = {}) const {
    Real* const corner = c + top * pitch + left;
    const int2 last = place(Runs - 1);
    if (top + last.x < m && left + last.y + Count <= n && holds_runs<Count>(c, pitch)) {
      using Whole = Run<Real, Count>;
      return update([&](auto visit) {
#pragma unroll
        for (int r = 0; r < Runs; ++r) {
          if (wanted(r))
            visit(reinterpret_cast<Whole&>(corner[place(r).x * pitch + place(r).y]), sums[r]);
        }
      });
    }
    int rows = top < m ? min(m - top, Size(last.x + 1)) : 0;
    int columns = left < n ? min(n - left, Size(last.y + Count)) : 0;
    update([&](auto visit) {
      using One = Run<Real, 1>;
      // Hidden from the compiler, which would keep all that follows from them in registers.
      Size apart = pitch;
      asm volatile("" : "+r"(rows), "+r"(columns), "+l"(apart));
#pragma unroll
      for (int e = 0; e < Runs * Count; ++e) {
        const int i = place(e / Count).x;
        const int j = place(e / Count).y + e % Count;
        if (!wanted(e / Count) || i >= rows || j >= columns) continue;
        visit(reinterpret_cast<One&>(corner[i * apart + j]),
              reinterpret_cast<One&>(sums[e / Count].values[e % Count]));
      }
    });
  }

 private:
  /// `for_each(visit)` calls visit(run of C, its sums) for each. With beta = 0, C is not read.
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
    for_each([](auto& run, const auto& sums) { write(run, sums); });
  }
};

/// Some of K.
struct DepthRange {
  Size first;
  Size count;

  /// One of several parts, each a multiple of `grain`.
  static __device__ DepthRange part_of(Size k, Size grain, unsigned part = blockIdx.y,
                                       unsigned parts = gridDim.y) {
    if (parts == 1) return {0, k};
    const Size each = ((k + grain - 1) / grain + parts - 1) / parts * grain;
    const Size first = min(k, part * each);
    return {first, min(k - first, each)};
  }
};

}  // namespace ptxrt::gemm
