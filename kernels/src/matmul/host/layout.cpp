#include "layout.hpp"

#include "support/format.hpp"

namespace ptxrt::gemm {
namespace {

using support::format;

constexpr std::array<char, 3> matrix_names{'A', 'B', 'C'};
constexpr std::array<std::string_view, 3> pitch_names{"lda", "ldb", "ldc"};

[[noreturn]] void refuse(const std::string& problem) {
  throw Error(ErrorKind::usage, "matmul: " + problem);
}

/// A stored matrix in bytes, with `first` as its address.
Stored placed(const Stored& matrix, Size real_bytes, const Given& memory) {
  return {matrix.rows, matrix.columns * real_bytes, matrix.pitch * real_bytes, memory.address};
}

Size first_row_ending_after(const Stored& matrix, Size address) {
  const Size end = matrix.first + matrix.columns;
  return address < end ? 0 : (address - end) / matrix.pitch + 1;
}

/// Exact, since blocks of one matrix interleave without sharing an element.
bool overlap(const Stored& x, const Stored& y) {
  if (x.count() == 0 || y.count() == 0) return false;
  for (Size row = first_row_ending_after(x, y.first); row < x.rows; ++row) {
    const Size start = x.first + row * x.pitch;
    const Size other = first_row_ending_after(y, start);
    if (other >= y.rows) return false;
    if (y.first + other * y.pitch < start + x.columns) return true;
    if (x.pitch == y.pitch) return false;  // Every later row falls into a gap too.
  }
  return false;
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
  constexpr Size most = Size{1} << 48U;
  const auto matrices = stored(shape);
  for (Size i = 0; i < matrices.size(); ++i) {
    const Stored& matrix = matrices[i];
    if (matrix.pitch < matrix.columns) {
      refuse(format("{} is {}, but a stored row of {} has {}", pitch_names[i], matrix.pitch,
                    matrix_names[i], support::count_of(matrix.columns, "element")));
    }
    if (matrix.rows > most || matrix.pitch > most / std::max<Size>(matrix.rows, 1)) {
      refuse(format("{}, with {} rows of {}, is more than any memory holds", matrix_names[i],
                    matrix.rows, matrix.pitch));
    }
  }
}

void require_usable(const MatmulShape& shape, Size real_bytes, const std::array<Given, 3>& matrices,
                    const Given& workspace) {
  auto layouts = stored(shape);
  const std::array pitches{shape.lda, shape.ldb, shape.ldc};
  for (Size i = 0; i < layouts.size(); ++i) {
    const Stored& matrix = layouts[i];
    const Size count = matrices[i].bytes / real_bytes;
    if (pitches[i] == 0 && count != matrix.count()) {
      refuse(format("{} has {}, but is to be {} x {} = {}", matrix_names[i],
                    support::count_of(count, "element"), matrix.rows, matrix.columns,
                    matrix.count()));
    }
    if (count < matrix.reach()) {
      refuse(format("{} has {}, but {} x {} with {} = {} takes {}", matrix_names[i],
                    support::count_of(count, "element"), matrix.rows, matrix.columns,
                    pitch_names[i], matrix.pitch, matrix.reach()));
    }
    layouts[i] = placed(matrix, real_bytes, matrices[i]);
  }
  const Stored scratch{1, workspace.bytes, workspace.bytes, workspace.address};
  for (Size i = 0; i < layouts.size(); ++i) {
    if (i != 2 && overlap(layouts[i], layouts[2])) {
      refuse(format("C overlaps {}; give it memory of its own", matrix_names[i]));
    }
    if (overlap(scratch, layouts[i])) refuse(format("the workspace overlaps {}", matrix_names[i]));
  }
}

}  // namespace ptxrt::gemm
