#include "layout.hpp"

#include "support/format.hpp"

namespace ptxrt::gemm {
namespace {

using support::format;

constexpr auto matrix_names = std::to_array<dense::Names>(
    {{"matmul", 'A', "lda"}, {"matmul", 'B', "ldb"}, {"matmul", 'C', "ldc"}});

[[noreturn]] void refuse(const std::string& problem) {
  throw Error(ErrorKind::usage, "matmul: " + problem);
}

}  // namespace

std::array<Stored, 3> stored(const MatmulShape& shape, const Extent& origin, const Extent& extent) {
  const Extent whole = extent_of(shape);
  const auto piece = [&](Size Extent::*down, Size Extent::*across, bool transposed, Size pitch) {
    if (transposed) std::swap(down, across);
    if (pitch == 0) pitch = whole.*across;
    return Stored{extent.*down, extent.*across, pitch, origin.*down * pitch + origin.*across};
  };
  return {piece(&Extent::m, &Extent::k, shape.transpose_a, shape.lda),
          piece(&Extent::k, &Extent::n, shape.transpose_b, shape.ldb),
          piece(&Extent::m, &Extent::n, false, shape.ldc)};
}

Problem problem_of(const MatmulShape& shape, double alpha, double beta) {
  const auto [a, b, c] = stored(shape);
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

void require_valid(const MatmulShape& shape) {
  const auto matrices = stored(shape);
  for (Size i = 0; i < matrices.size(); ++i) require_valid(matrix_names[i], matrices[i]);
}

void require_usable(const MatmulShape& shape, Size real_bytes, const std::array<Given, 3>& matrices,
                    const Given& workspace) {
  auto layouts = stored(shape);
  const std::array pitches{shape.lda, shape.ldb, shape.ldc};
  for (Size i = 0; i < layouts.size(); ++i)
    layouts[i] = placed(matrix_names[i], layouts[i], pitches[i] != 0, real_bytes, matrices[i]);
  const Stored scratch{1, workspace.bytes, workspace.bytes, workspace.address};
  for (Size i = 0; i < layouts.size(); ++i) {
    if (i != 2 && overlap(layouts[i], layouts[2])) {
      refuse(format("C overlaps {}; give it memory of its own", matrix_names[i].matrix));
    }
    if (overlap(scratch, layouts[i]))
      refuse(format("the workspace overlaps {}", matrix_names[i].matrix));
  }
}

}  // namespace ptxrt::gemm
