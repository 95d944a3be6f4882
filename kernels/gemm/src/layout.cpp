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

std::array<BatchLayout, 3> layouts_of(const MatmulShape& shape, const MatmulBatch& batch) {
  const auto [a, b, c] = layouts_of(shape);
  const auto batched = [&](const MatrixLayout& matrix, std::optional<Size> stride) {
    return BatchLayout{matrix, batch.count, stride.value_or(matrix.rows * matrix.pitch)};
  };
  return {batched(a, batch.stride_a), batched(b, batch.stride_b), batched(c, batch.stride_c)};
}

GemmParams params_of(const MatmulShape& shape, double alpha, double beta,
                     const MatmulBatch& batch) {
  const auto [a, b, c] = layouts_of(shape, batch);
  const Size k = alpha == 0 ? 0 : shape.k;
  return {.m = shape.m,
          .n = shape.n,
          .k = k,
          .a = shape.transpose_a ? Strides{1, a.first.pitch} : Strides{a.first.pitch, 1},
          .b = shape.transpose_b ? Strides{b.first.pitch, 1} : Strides{1, b.first.pitch},
          .ldc = c.first.pitch,
          .alpha = k == 0 ? 0 : alpha,
          .beta = beta,
          .batch = {batch.count, {a.stride}, {b.stride}, {c.stride}}};
}

void validate(const MatmulShape& shape, const MatmulBatch& batch) {
  validate_batch_count("matmul", batch.count, "products");
  const auto matrices = layouts_of(shape, batch);
  for (Size i = 0; i < matrices.size(); ++i) validate(matrix_labels[i], matrices[i]);
  if (overlaps_itself(matrices[2])) {
    refuse(format("with stride_c = {}, the products' results overlap; {} would keep them apart",
                  matrices[2].stride, matrices[2].first.span()));
  }
}

void validate_pointers(const MatmulBatch& batch, const std::array<ByteRange, 3>& arrays) {
  if (batch != MatmulBatch{batch.count})
    refuse("a batch with strides takes matrices, not arrays of pointers");
  for (Size i = 0; i < arrays.size(); ++i) {
    const Size count = arrays[i].bytes / sizeof(void*);
    if (count == batch.count) continue;
    refuse(format("{} has {}, but the batch has {}", matrix_labels[i].matrix,
                  support::count_of(count, "pointer"), support::count_of(batch.count, "product")));
  }
}

void validate_memory(const MatmulShape& shape, const MatmulBatch& batch, DataType type,
                     const std::array<ByteRange, 3>& matrices, const ByteRange& workspace) {
  auto layouts = layouts_of(shape, batch);
  const std::array may_have_gaps{shape.lda != 0 || batch.stride_a, shape.ldb != 0 || batch.stride_b,
                                 shape.ldc != 0 || batch.stride_c};
  for (Size i = 0; i < layouts.size(); ++i)
    layouts[i] = locate(matrix_labels[i], layouts[i], may_have_gaps[i], type, matrices[i]);
  const BatchLayout scratch{{1, workspace.bytes, workspace.bytes, workspace.address}};
  for (Size i = 0; i < layouts.size(); ++i) {
    if (i != 2 && overlap(layouts[i], layouts[2])) {
      refuse(format("C overlaps {}; give it memory of its own", matrix_labels[i].matrix));
    }
    if (overlap(scratch, layouts[i]))
      refuse(format("the workspace overlaps {}", matrix_labels[i].matrix));
  }
}

}  // namespace ptxrt::ops::gemm
