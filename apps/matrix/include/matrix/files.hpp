// Matrix files. docs/command-line.md describes the format.
#pragma once

#include <filesystem>
#include <string_view>

#include "matrix/matrix.hpp"
#include "support/files.hpp"

namespace ptxrt::matrix {

/// How finely a file's numbers are written. Writers drop trailing zeros, so it is the finest of
/// all.
class Digits {
 public:
  /// Takes note of a number as it was written.
  void observe(std::string_view number);

  /// The most by which writing `value` with these digits can have changed it. That is half a unit
  /// in the last place, whether the writer fixed the decimals or the significant digits.
  [[nodiscard]] double rounding(double value) const;

 private:
  int last_place_ = 400;  ///< The power of ten of the finest digit.
  int significant_ = 0;
  bool has_decimals_ = false;
};

/// Reads values of type T: float, double or an integer type. Throws an InputError that names the
/// file, the line and the cause. If `digits` is given, it learns how the values were written.
template <class T>
Matrix<T> read_matrix(const std::filesystem::path& path, Digits* digits = nullptr);

/// A matrix file that is about to be written. Making it fails at once for a path that will not do;
/// an existing file stays as it is until write() has succeeded.
class MatrixWriter {
 public:
  explicit MatrixWriter(const std::filesystem::path& path);

  /// Writes each value with the fewest digits that read back exactly.
  template <class T>
  void write(const Matrix<T>& matrix);

 private:
  support::OutputFile file_;
};

/// Appends `value` with the fewest digits that read back exactly.
template <class T>
void append_number(std::string& text, T value);

}  // namespace ptxrt::matrix
