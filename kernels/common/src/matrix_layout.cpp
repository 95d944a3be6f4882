#include "common/matrix_layout.hpp"

#include <algorithm>

#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt::ops {
namespace {
using support::count_of;
using support::format;

[[noreturn]] void refuse_layout(const ErrorLabels& labels, const std::string& problem) {
  throw Error(ErrorKind::usage, format("{}: {}", labels.call, problem));
}

Size first_row_ending_after(const MatrixLayout& matrix, Size address) {
  const Size end = matrix.offset + matrix.columns;
  return address < end ? 0 : (address - end) / matrix.pitch + 1;
}

}  // namespace

void validate(const ErrorLabels& labels, const MatrixLayout& matrix) {
  constexpr Size max_elements = Size{1} << 48U;
  if (matrix.pitch < matrix.columns) {
    refuse_layout(labels, format("{} is {}, but a stored row of {} has {}", labels.pitch,
                                 matrix.pitch, labels.matrix, count_of(matrix.columns, "element")));
  }
  if (matrix.rows > max_elements || matrix.pitch > max_elements / std::max<Size>(matrix.rows, 1)) {
    refuse_layout(labels, format("{}, with {} rows of {}, is more than any memory holds",
                                 labels.matrix, matrix.rows, matrix.pitch));
  }
}

MatrixLayout locate(const ErrorLabels& labels, const MatrixLayout& matrix, bool has_pitch,
                    DataType type, const ByteRange& memory) {
  const Size element_bytes = size_of(type);
  const Size count = memory.bytes / element_bytes;
  if (!has_pitch && count != matrix.count()) {
    refuse_layout(labels,
                  format("{} has {}, but is to be {} x {} = {}", labels.matrix,
                         count_of(count, "element"), matrix.rows, matrix.columns, matrix.count()));
  }
  if (count < matrix.span()) {
    refuse_layout(labels, format("{} has {}, but {} x {} with {} = {} takes {}", labels.matrix,
                                 count_of(count, "element"), matrix.rows, matrix.columns,
                                 labels.pitch, matrix.pitch, matrix.span()));
  }
  return {matrix.rows, matrix.columns * element_bytes, matrix.pitch * element_bytes,
          memory.address};
}

bool overlap(const MatrixLayout& x, const MatrixLayout& y) {
  if (x.count() == 0 || y.count() == 0) return false;
  for (Size row = first_row_ending_after(x, y.offset); row < x.rows; ++row) {
    const Size start = x.offset + row * x.pitch;
    const Size other = first_row_ending_after(y, start);
    if (other >= y.rows) return false;
    if (y.offset + other * y.pitch < start + x.columns) return true;
    if (x.pitch == y.pitch) return false;  // Every later row falls into a gap too.
  }
  return false;
}

}  // namespace ptxrt::ops
