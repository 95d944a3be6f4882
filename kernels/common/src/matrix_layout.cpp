#include "common/matrix_layout.hpp"

#include <algorithm>

#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt::ops {
namespace {
using support::count_of;
using support::format;

constexpr Size max_elements = Size{1} << 48U;

[[noreturn]] void refuse_layout(const ErrorLabels& labels, const std::string& problem) {
  throw Error(ErrorKind::usage, format("{}: {}", labels.call, problem));
}

Size first_row_ending_after(const MatrixLayout& matrix, Size address) {
  const Size end = matrix.offset + matrix.columns;
  return address < end ? 0 : (address - end) / matrix.pitch + 1;
}

}  // namespace

void validate(const ErrorLabels& labels, const MatrixLayout& matrix) {
  if (matrix.pitch < matrix.columns) {
    refuse_layout(labels, format("{} is {}, but a stored row of {} has {}", labels.pitch,
                                 matrix.pitch, labels.matrix, count_of(matrix.columns, "element")));
  }
  if (matrix.rows > max_elements || matrix.pitch > max_elements / std::max<Size>(matrix.rows, 1)) {
    refuse_layout(labels, format("{}, with {} rows of {}, is more than any memory holds",
                                 labels.matrix, matrix.rows, matrix.pitch));
  }
}

void validate(const ErrorLabels& labels, const BatchLayout& batch) {
  validate(labels, batch.first);
  if (batch.count > 1 && batch.stride > max_elements / batch.count) {
    refuse_layout(labels, format("{}, with {} matrices {} apart, is more than any memory holds",
                                 labels.matrix, batch.count, batch.stride));
  }
}

void validate_batch_count(std::string_view call, Size count, std::string_view items) {
  constexpr Size limit = Size{1} << 28U;
  if (count <= limit) return;
  throw Error(ErrorKind::usage,
              format("{}: the batch has {} {}, but the limit is {}", call, count, items, limit));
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

BatchLayout locate(const ErrorLabels& labels, const BatchLayout& batch, bool has_pitch_or_stride,
                   DataType type, const ByteRange& memory) {
  const MatrixLayout& matrix = batch.first;
  if (batch.count == 1) return {locate(labels, matrix, has_pitch_or_stride, type, memory)};
  const Size element_bytes = size_of(type);
  const Size count = memory.bytes / element_bytes;
  if (has_pitch_or_stride ? count < batch.span() : count != batch.span()) {
    refuse_layout(labels,
                  format("{} has {}, but a batch of {}, each {} x {} and {} apart, takes {}",
                         labels.matrix, count_of(count, "element"), batch.count, matrix.rows,
                         matrix.columns, batch.stride, batch.span()));
  }
  return {
      {matrix.rows, matrix.columns * element_bytes, matrix.pitch * element_bytes, memory.address},
      batch.stride == 0 ? std::min<Size>(batch.count, 1) : batch.count,
      batch.stride * element_bytes};
}

bool overlap(const BatchLayout& x, const BatchLayout& y) {
  const Size x_start = x.first.offset;
  const Size y_start = y.first.offset;
  if (x.span() == 0 || y.span() == 0) return false;
  if (x_start + x.span() <= y_start || y_start + y.span() <= x_start) return false;

  // Batches of one stride and count have every distance between two matrices at x's ends.
  const bool are_alike = x.stride == y.stride && x.count == y.count && x.count > 1;
  const MatrixLayout y_spans{y.count, y.first.span(), std::max<Size>(y.stride, 1), y_start};
  for (Size i = 0; i < x.count; i += are_alike ? x.count - 1 : 1) {
    const Size end = x[i].offset + x.first.span();
    for (Size j = first_row_ending_after(y_spans, x[i].offset); j < y.count && y[j].offset < end;
         ++j) {
      if (overlap(x[i], y[j])) return true;
    }
  }
  return false;
}

bool overlaps_itself(const BatchLayout& batch) {
  for (Size i = 1; i < batch.count && i * batch.stride < batch.first.span(); ++i) {
    if (overlap(batch.first, batch[i])) return true;
  }
  return false;
}

}  // namespace ptxrt::ops
