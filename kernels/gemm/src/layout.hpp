// Where a product's matrices lie in memory, and whether a caller's arguments agree with that.
#pragma once

#include <algorithm>
#include <array>

#include "common/matrix_layout.hpp"
#include "gemm/params.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::ops::gemm {

/// Sizes, or a position, along the three dimensions of a product.
struct Extent {
  Size m = 0;
  Size n = 0;
  Size k = 0;

  auto operator<=>(const Extent&) const = default;
};

inline Extent extent_of(const MatmulShape& shape) { return {shape.m, shape.n, shape.k}; }

/// Cuts the product `whole` into subproblems of at most `step`, and calls `visit(origin, extent)`
/// for each. K is the innermost loop, and runs once even if it is empty.
template <class Visit>
void for_each_subproblem(const Extent& whole, const Extent& step, Visit visit) {
  for (Size m = 0; m < whole.m; m += step.m) {
    for (Size n = 0; n < whole.n; n += step.n) {
      for (Size k = 0; k == 0 || k < whole.k; k += std::max<Size>(step.k, 1)) {
        visit(Extent{m, n, k}, Extent{std::min(step.m, whole.m - m), std::min(step.n, whole.n - n),
                                      std::min(step.k, whole.k - k)});
      }
    }
  }
}

/// The layouts of the parts of A, B and C that a subproblem uses.
std::array<MatrixLayout, 3> layouts_of(const MatmulShape& shape, const Extent& origin,
                                       const Extent& extent);

/// The layouts of A, B and C.
inline std::array<MatrixLayout, 3> layouts_of(const MatmulShape& shape) {
  return layouts_of(shape, {}, extent_of(shape));
}

/// The layouts of a strided batch's A, B and C.
std::array<BatchLayout, 3> layouts_of(const MatmulShape& shape, const MatmulBatch& batch);

/// The kernels' arguments. With alpha = 0, K is 0, so that A and B are never read.
GemmParams params_of(const MatmulShape& shape, double alpha, double beta,
                     const MatmulBatch& batch = {});

/// Throws unless the leading dimensions suit the sizes, some memory could hold the matrices, and no
/// two products share an element of C.
void validate(const MatmulShape& shape, const MatmulBatch& batch = {});

/// Throws unless A, B and C fit their memory, and neither C nor the workspace overlaps anything.
void validate_memory(const MatmulShape& shape, const MatmulBatch& batch, DataType type,
                     const std::array<ByteRange, 3>& matrices, const ByteRange& workspace = {});

/// Throws unless the batch has no strides, and each array has a pointer for each product.
void validate_pointers(const MatmulBatch& batch, const std::array<ByteRange, 3>& arrays);

}  // namespace ptxrt::ops::gemm
