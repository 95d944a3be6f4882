// The header of a NumPy .npy file, for code that reads or writes parts of the data itself.
#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "matrix/element_type.hpp"
#include "support/files.hpp"

namespace ptxrt::matrix {

/// An array of one dimension is a column, and a scalar is 1 x 1. Booleans are u8.
struct NpyHeader {
  std::size_t rows = 0;
  std::size_t columns = 0;
  ElementType type = ElementType::of<double>();
  std::endian byte_order = std::endian::native;
  bool column_major = false;    ///< Fortran's order.
  std::size_t data_offset = 0;  ///< Where the first element is in the file.

  [[nodiscard]] std::size_t data_bytes() const { return rows * columns * type.bytes; }

  bool operator==(const NpyHeader&) const = default;
};

/// Parses the header at the start of `bytes`. Throws an InputError for the file `name` if it is
/// damaged, or describes something other than a matrix of reals or integers.
NpyHeader parse_npy_header(std::string_view bytes, const std::string& name);

/// The same from a file, which is left at its data. The data must fill the rest of it exactly.
NpyHeader read_npy_header(support::InputFile& file, const std::string& name);

/// The value that is stored at `element`. The result holds every element type exactly.
long double decode_npy_element(const char* element, const NpyHeader& header);

/// The subject of the note on rounding that reading `stored` as `target` calls for, if any. A
/// narrower real type always does; integers do only if one has changed.
std::optional<std::string> rounded_values(ElementType stored, ElementType target,
                                          bool has_rounded_integer);

/// All that precedes the data. Its size is the data's offset, whatever `header` says of that.
std::string build_npy_header(const NpyHeader& header);

}  // namespace ptxrt::matrix
