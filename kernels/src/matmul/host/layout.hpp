// Where a product's matrices lie in memory, and whether a caller's arguments agree with that.
#pragma once

#include <algorithm>
#include <array>

#include "host/stored.hpp"
#include "matmul/problem.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::gemm {

using dense::Given;
using dense::Stored;

/// Sizes, or a place, along the three dimensions of a product.
struct Extent {
  Size m = 0;
  Size n = 0;
  Size k = 0;

  auto operator<=>(const Extent&) const = default;
};

/// Calls `visit(origin, extent)` for each piece when `whole` is cut into `panel`s, K innermost.
template <class Visit>
void for_each_panel(const Extent& whole, const Extent& panel, Visit visit) {
  for (Size row = 0; row < whole.m; row += panel.m) {
    for (Size column = 0; column < whole.n; column += panel.n) {
      for (Size depth = 0; depth == 0 || depth < whole.k; depth += std::max<Size>(panel.k, 1)) {
        visit(Extent{row, column, depth},
              Extent{std::min(panel.m, whole.m - row), std::min(panel.n, whole.n - column),
                     std::min(panel.k, whole.k - depth)});
      }
    }
  }
}

/// A, B and C, each for the piece `extent` from `origin` on.
std::array<Stored, 3> stored(const MatmulShape& shape, const Extent& origin, const Extent& extent);
inline Extent extent_of(const MatmulShape& shape) { return {shape.m, shape.n, shape.k}; }
inline std::array<Stored, 3> stored(const MatmulShape& shape) {
  return stored(shape, {}, extent_of(shape));
}

Problem problem_of(const MatmulShape& shape, double alpha, double beta);

/// Throws unless the leading dimensions suit the sizes, and memory could hold the matrices.
void require_valid(const MatmulShape& shape);

/// Throws unless A, B and C fit what was given, and nothing that is written overlaps anything else.
void require_usable(const MatmulShape& shape, Size real_bytes, const std::array<Given, 3>& matrices,
                    const Given& workspace = {});

}  // namespace ptxrt::gemm
