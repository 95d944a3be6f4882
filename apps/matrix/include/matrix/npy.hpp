// The header of a NumPy .npy file, for code that reads or writes parts of the data itself.
#pragma once

#include <bit>
#include <optional>
#include <string>
#include <string_view>

#include "matrix/element_type.hpp"
#include "support/files.hpp"

namespace ptxrt::matrix {

/// The shape and the element type of a .npy file. A 1D array is a column, a scalar is 1 x 1, and
/// booleans are u8.
struct NpyHeader {
  std::size_t rows = 0;
  std::size_t columns = 0;
  ElementType type = ElementType::of<double>();
  std::endian byte_order = std::endian::native;
  bool column_major = false;    ///< NumPy's `fortran_order`.
  std::size_t data_offset = 0;  ///< The byte offset of the first element in the file.

  /// The first extent of a 3D array, which is a batch of matrices. `rows` counts the rows of all.
  std::optional<std::size_t> batch{};

  [[nodiscard]] std::size_t data_bytes() const { return rows * columns * type.bytes; }

  bool operator==(const NpyHeader&) const = default;
};

/// Parses the header at the start of `bytes`. Throws an InputError for the file `name` if it is
/// damaged, or describes something other than a matrix of reals or integers.
NpyHeader parse_npy_header(std::string_view bytes, const std::string& name);

/// Reads and parses the header of `file`, and leaves the file at its data. Throws an InputError
/// unless the data fills the rest of the file exactly.
NpyHeader read_npy_header(support::InputFile& file, const std::string& name);

/// Decodes the element whose bytes start at `element`. A long double holds every element type
/// exactly.
long double decode_npy_element(const char* element, const NpyHeader& header);

/// The `what` for note_rounding() if reading `stored` as `target` loses precision, else nullopt. A
/// narrower floating-point type always does; an integer type does only if `has_rounded_integer`.
std::optional<std::string> rounded_values(ElementType stored, ElementType target,
                                          bool has_rounded_integer);

/// The bytes of a .npy file before its data. Their count is the data's offset; `header.data_offset`
/// is ignored.
std::string build_npy_header(const NpyHeader& header);

}  // namespace ptxrt::matrix
