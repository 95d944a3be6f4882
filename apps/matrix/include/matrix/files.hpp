// Matrix files. The extension chooses the format; docs/file-formats.md describes each.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "matrix/element_type.hpp"
#include "matrix/matrix.hpp"
#include "support/files.hpp"

namespace ptxrt::matrix {

/// How finely a file's numbers are written. Writers drop trailing zeros, so it is the finest of
/// all.
class Digits {
 public:
  /// Takes note of a number as it was written.
  void observe(std::string_view number);

  /// Takes note that the file declares its numbers to be of this type, and holds them exactly.
  void observe(ElementType stored) { stored_ = stored; }

  /// The most by which writing `value` with these digits can have changed it. That is half a unit
  /// in the last place, whether the writer fixed the decimals, the significant digits or a real
  /// type; and zero for an integer type.
  [[nodiscard]] double rounding(double value) const;

 private:
  int last_place_ = 400;  ///< The power of ten of the finest digit.
  int significant_ = 0;
  bool has_decimals_ = false;
  std::optional<ElementType> stored_;
};

/// Writes one line to stderr.
void print_note(const std::string& note);

/// The most memory that this process can have: the machine's, or its container's or its own limit.
std::size_t host_memory_bytes();

/// What the user has said of a table. Each member that is set replaces a guess.
struct TableOptions {
  std::optional<std::size_t> header_lines{};   ///< Blank lines and comments are not counted.
  std::optional<std::size_t> index_columns{};  ///< The leading columns that label the rows.
  std::optional<char> decimal_mark{};          ///< '.' or ','.
};

struct ReadOptions {
  Digits* digits = nullptr;  ///< Learns how the values were written.
  /// Hears what the user should know, such as "a.csv:1: skipped the header".
  std::function<void(const std::string&)> note = print_note;
  std::size_t limit_bytes = host_memory_bytes();                 ///< A larger matrix is refused.
  std::size_t decompressed_limit_bytes = std::size_t{1} << 30U;  ///< For .gz and .npz.
  TableOptions table{};
  /// Ends the note on values that are rounded to float: how the user can ask for double.
  std::string_view how_to_keep_precision = "f64 keeps more digits";
};

/// Tells `options.note` that `what`, such as "the file's f64 values", is rounded to `type`. `where`
/// is a file's name, with a line if one is known.
void note_rounding(const ReadOptions& options, std::string_view where, std::string_view what,
                   ElementType type);

/// Whether `value`, which was parsed from `number`, differs from it in a digit that was written.
bool drops_digits(std::string_view number, float value);

/// Reads values of type T: float, double or an integer type. Throws an InputError that names the
/// file, the line and the cause.
template <class T>
Matrix<T> read_matrix(const std::filesystem::path& path, const ReadOptions& options);

template <class T>
Matrix<T> read_matrix(const std::filesystem::path& path, Digits* digits = nullptr) {
  return read_matrix<T>(path, ReadOptions{.digits = digits});
}

struct FileFormat;

/// A matrix file that is about to be written. Making it fails at once for a path that will not do;
/// an existing file stays as it is until write() has succeeded.
class MatrixWriter {
 public:
  explicit MatrixWriter(const std::filesystem::path& path);

  /// Text has the fewest digits that read back exactly.
  template <class T>
  void write(const Matrix<T>& matrix);

 private:
  const FileFormat* format_;
  std::string name_;
  support::OutputFile file_;
};

/// Appends `value` with the fewest digits that read back exactly.
template <class T>
void append_number(std::string& text, T value);

template <class T>
std::string shortest(T value) {
  std::string text;
  append_number(text, value);
  return text;
}

}  // namespace ptxrt::matrix
