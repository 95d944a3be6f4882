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

template <class Real>
struct Output {
  Real* c;
  Size m, n, pitch;
  Real alpha, beta;

  __device__ Output(Real* matrix, const Problem& p)
      : c(matrix), m(p.m), n(p.n), pitch(p.ldc), alpha(p.alpha), beta(p.beta) {}

  /// Where K is shared out over gridDim.y, this block's dense matrix among `parts` instead of C.
  __device__ Output or_part_of(Real* parts) const {
    Output part = *this;
    if (gridDim.y == 1) return part;
    part.c = parts + blockIdx.y * m * n;
    part.pitch = n;
    part.alpha = 1;
    part.beta = 0;
    return part;
  }

    __device__ void store(Size row, Size column, Real sum) const {
    if (row < m && column < n) update(c[row * pitch + column], sum);
  }

/// Calls `write(store)`, where store(i, j, run) takes Count sums for row `top` + i from column
  /// `left` + j on. i stays below `rows`, and j + Count within `columns`; `left` and j are multiples
  /// of Count. Deciding once for all how to store keeps the usual way short.
  template <int Count, class Write>
  __device__ void with_window(Size top, Size left, Size rows, Size columns, Write write) const {
    using Sums = Run<Real, Count>;
    Real* const corner = c + top * pitch + left;
    if (top + rows > m || left + columns > n || !holds_runs<Count>(c, pitch)) {
      const int rows_left = top < m ? min(m - top, rows) : 0;
      const int columns_left = left < n ? min(n - left, columns) : 0;
      write([&](int i, int j, const Sums& sums) {
#pragma unroll
        for (int e = 0; e < Count; ++e) {
          if (i < rows_left && j + e < columns_left) update(corner[i * pitch + j + e], sums.values[e]);
        }
      });
      return;
    }
    write([&](int i, int j, Sums sums) {
      auto& run = reinterpret_cast<Sums&>(corner[i * pitch + j]);
      Sums old{};
      if (beta != 0) old = run;
#pragma unroll
      for (int e = 0; e < Count; ++e) sums.values[e] = fma(beta, old.values[e], alpha * sums.values[e]);
      run = sums;
    });
  }

 private:
  /// With beta = 0, C is not read.
  __device__ void update(Real& element, Real sum) const {
    element = fma(beta, beta != 0 ? element : Real{0}, alpha * sum);
  }
};

/// The values of K that this block takes: one of gridDim.y parts, each a multiple of `grain`.
struct DepthRange {
  Size first;
  Size count;

  __device__ DepthRange(Size k, Size grain) : first(0), count(k) {
    if (gridDim.y == 1) return;
    const Size each = ((k + grain - 1) / grain + gridDim.y - 1) / gridDim.y * grain;
    first = min(k, blockIdx.y * each);
    count = min(k - first, each);
  }
};

}  // namespace ptxrt::gemm
