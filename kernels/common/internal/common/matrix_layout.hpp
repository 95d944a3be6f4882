// Where a matrix lies in memory, and whether a caller's arguments agree with that.
#pragma once

#include <cstdint>
#include <string_view>

#include "common/data_type.hpp"
#include "common/size.hpp"

namespace ptxrt::ops {

/// The alignment that vector loads and TMA need, of an address and of a pitch.
constexpr Size vector_bytes = 16;

/// A row-major matrix in memory. The unit is an element, unless a function says that it is a byte.
struct MatrixLayout {
  Size rows;
  Size columns;
  Size pitch;       ///< The leading dimension: the distance from one row's start to the next.
  Size offset = 0;  ///< The position of the first element.

  [[nodiscard]] Size count() const { return rows * columns; }

  /// The length of memory from the first element to the last, with the gaps between rows.
  [[nodiscard]] Size span() const { return count() == 0 ? 0 : (rows - 1) * pitch + columns; }

  /// Whether the rows have gaps, and a pitch that vector loads cannot follow.
  [[nodiscard]] bool has_unaligned_padding(DataType type) const {
    return pitch != columns && pitch * size_of(type) % vector_bytes != 0;
  }
};

/// `count` matrices of one layout, each `stride` after the one before.
struct BatchLayout {
  MatrixLayout first;
  Size count = 1;
  Size stride = 0;

  [[nodiscard]] MatrixLayout operator[](Size index) const {
    return {first.rows, first.columns, first.pitch, first.offset + index * stride};
  }

  /// The length of memory from the first matrix's first element to the last one's last.
  [[nodiscard]] Size span() const {
    return count == 0 || first.count() == 0 ? 0 : (count - 1) * stride + first.span();
  }
};

/// Host or device memory that a caller passed.
struct ByteRange {
  std::uint64_t address;
  Size bytes;

  template <class Range>
  static ByteRange of(const Range& range) {
    return {reinterpret_cast<std::uintptr_t>(range.data()), range.size_bytes()};
  }
};

/// How errors name a call, one of its matrices and that matrix's pitch: "matmul", 'A' and "lda".
struct ErrorLabels {
  std::string_view call;
  char matrix;
  std::string_view pitch;
};

/// Throws unless the pitch is at least a row's length, and some memory could hold the matrix.
void validate(const ErrorLabels& labels, const MatrixLayout& matrix);

/// validate() for each matrix, and for the whole batch.
void validate(const ErrorLabels& labels, const BatchLayout& batch);

/// Throws if a batch has more than 2^28 `items`, such as "products".
void validate_batch_count(std::string_view call, Size count, std::string_view items);

/// The layout in bytes of a matrix in `memory`, with its address as the offset. Throws unless the
/// matrix fits there. Where the caller gave no pitch, the matrix must fill the memory exactly.
MatrixLayout locate(const ErrorLabels& labels, const MatrixLayout& matrix, bool has_pitch,
                    DataType type, const ByteRange& memory);

/// Whether two results of locate() share a byte. Submatrices of one matrix can interleave without
/// sharing any.
bool overlap(const MatrixLayout& x, const MatrixLayout& y);

/// locate() for a batch. Where the caller gave neither a pitch nor a stride, the batch must fill
/// the memory exactly.
BatchLayout locate(const ErrorLabels& labels, const BatchLayout& batch, bool has_pitch_or_stride,
                   DataType type, const ByteRange& memory);

/// Whether any matrix of one batch shares a byte with any of the other.
bool overlap(const BatchLayout& x, const BatchLayout& y);

/// Whether two matrices of a batch share an element.
bool overlaps_itself(const BatchLayout& batch);

}  // namespace ptxrt::ops
