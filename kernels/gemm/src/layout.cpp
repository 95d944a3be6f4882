#include "layout.hpp"

#include "support/format.hpp"

namespace ptxrt::ops::gemm {
namespace {

using support::format;

constexpr auto matrix_labels = std::to_array<ErrorLabels>(
    {{"matmul", 'A', "lda"}, {"matmul", 'B', "ldb"}, {"matmul", 'C', "ldc"}});

[[noreturn]] void refuse(const std::string& problem) {
  throw Error(ErrorKind::usage, "matmul: " + problem);
}

}  // namespace

std::array<MatrixLayout, 3> layouts_of(const MatmulShape& shape, const Extent& origin,
                                       const Extent& extent) {
  const Extent whole = extent_of(shape);
  const auto submatrix = [&](Size Extent::*down, Size Extent::*across, bool transposed,
                             Size pitch) {
    if (transposed) std::swap(down, across);
    if (pitch == 0) pitch = whole.*across;
    return MatrixLayout{extent.*down, extent.*across, pitch, origin.*down * pitch + origin.*across};
  };
  return {submatrix(&Extent::m, &Extent::k, shape.transpose_a, shape.lda),
          submatrix(&Extent::k, &Extent::n, shape.transpose_b, shape.ldb),
          submatrix(&Extent::m, &Extent::n, false, shape.ldc)};
}

GemmParams params_of(const MatmulShape& shape, double alpha, double beta) {
  const auto [a, b, c] = layouts_of(shape);
  const Size k = alpha == 0 ? 0 : shape.k;
  return {.m = shape.m,
          .n = shape.n,
          .k = k,
          .a = shape.transpose_a ? Strides{1, a.pitch} : Strides{a.pitch, 1},
          .b = shape.transpose_b ? Strides{b.pitch, 1} : Strides{1, b.pitch},
          .ldc = c.pitch,
          .alpha = k == 0 ? 0 : alpha,
          .beta = beta};
}

void validate(const MatmulShape& shape) {
  const auto matrices = layouts_of(shape);
  for (Size i = 0; i < matrices.size(); ++i) validate(matrix_labels[i], matrices[i]);
}

void validate_memory(const MatmulShape& shape, DataType type,
                     const std::array<ByteRange, 3>& matrices, const ByteRange& workspace) {
  auto layouts = layouts_of(shape);
  const std::array pitches{shape.lda, shape.ldb, shape.ldc};
  for (Size i = 0; i < layouts.size(); ++i)
    layouts[i] = locate(matrix_labels[i], layouts[i], pitches[i] != 0, type, matrices[i]);
  const MatrixLayout scratch{1, workspace.bytes, workspace.bytes, workspace.address};
  for (Size i = 0; i < layouts.size(); ++i) {
    if (i != 2 && overlap(layouts[i], layouts[2])) {
      refuse(format("C overlaps {}; give it memory of its own", matrix_labels[i].matrix));
    }
    if (overlap(scratch, layouts[i]))
      refuse(format("the workspace overlaps {}", matrix_labels[i].matrix));
  }
}

}  // namespace ptxrt::ops::gemm
