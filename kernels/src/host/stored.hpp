// Where a matrix lies in memory, and whether a caller's arguments agree with that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ptxrt::dense {

/// A matrix as it is stored, in elements.
struct Stored {
  std::size_t rows;
  std::size_t columns;
  std::size_t pitch;
  std::size_t first = 0;

  [[nodiscard]] std::size_t count() const { return rows * columns; }

  /// From its first element to its last.
  [[nodiscard]] std::size_t reach() const {
    return count() == 0 ? 0 : (rows - 1) * pitch + columns;
  }
};

/// Host or device memory that a caller gave.
struct Given {
  std::uint64_t address;
  std::size_t bytes;

  template <class Range>
  static Given of(const Range& range) {
    return {reinterpret_cast<std::uintptr_t>(range.data()), range.size_bytes()};
  }
};

/// What messages call things: "matmul", 'A' and "lda".
struct Names {
  std::string_view call;
  char matrix;
  std::string_view pitch;
};

/// Throws unless the pitch suits the sizes, and memory could hold the matrix.
void require_valid(const Names& names, const Stored& matrix);

/// The matrix in bytes, with its address as `first`. Throws unless it fits what was given, or
/// fills that where the caller named no pitch.
Stored placed(const Names& names, const Stored& matrix, bool has_pitch, std::size_t real_bytes,
              const Given& memory);

/// Whether two placed matrices share a byte. Blocks of one matrix interleave without doing so.
bool overlap(const Stored& x, const Stored& y);

}  // namespace ptxrt::dense
