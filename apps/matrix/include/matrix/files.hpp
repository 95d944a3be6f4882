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

/// The precision with which a file stores its numbers. Writers drop trailing zeros, so for text it
/// is that of the most precise number.
class Digits {
 public:
  /// Records the digits of one number, as the file spells it.
  void observe(std::string_view number);

  /// Records that the file declares this element type, and stores its values exactly.
  void observe(ElementType stored) { stored_ = stored; }

  /// The largest rounding error that storing `value` in the file can have caused: half a unit in
  /// the last decimal, significant digit or bit that the file keeps, and zero for an integer type.
  [[nodiscard]] double rounding(double value) const;

 private:
  int last_place_ = 400;  ///< The power of ten of the finest digit.
  int significant_ = 0;   ///< The most significant digits that any number has.
  bool has_decimals_ = false;
  std::optional<ElementType> stored_;
};

/// Writes one line to stderr.
void print_note(const std::string& note);

/// The memory available to this process: the least of the machine's, the cgroup's and the rlimit.
std::size_t host_memory_bytes();

/// The layout of a table, as far as the user has stated it. Each member that is set replaces a
/// guess.
struct TableOptions {
  std::optional<std::size_t> header_lines{};   ///< Blank lines and comments are not counted.
  std::optional<std::size_t> index_columns{};  ///< The leading columns that label the rows.
  std::optional<char> decimal_mark{};          ///< '.' or ','.
};

struct ReadOptions {
  Digits* digits = nullptr;  ///< If set, receives the precision of the file's values.
  /// Receives each note for the user, such as "a.csv:1: skipped the header".
  std::function<void(const std::string&)> note = print_note;
  std::size_t limit_bytes = host_memory_bytes();                 ///< A larger matrix is refused.
  std::size_t decompressed_limit_bytes = std::size_t{1} << 30U;  ///< For .gz and .npz.
  TableOptions table{};
  /// The advice that ends a note about rounding to float.
  std::string_view how_to_keep_precision = "f64 keeps more digits";
  /// If set, a 3D NumPy array is read as its matrices one below the other, and this receives their
  /// number.
  std::optional<std::size_t>* batch = nullptr;
};

/// Sends `options.note` a note that `what`, such as "the file's f64 values", is rounded to `type`.
/// `where` is the file's name, with a line if one is known.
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

/// An output file for a matrix. The constructor throws if the path cannot be written, so that no
/// computation is wasted. An existing file is replaced only when write() succeeds.
class MatrixWriter {
 public:
  /// With `batch`, it writes that many matrices, which lie one below the other, as a 3D array.
  explicit MatrixWriter(const std::filesystem::path& path, std::optional<std::size_t> batch = {});

  /// Writes the matrix. A text format gets the fewest digits that read back exactly.
  template <class T>
  void write(const Matrix<T>& matrix);

 private:
  const FileFormat* format_;
  std::optional<std::size_t> batch_;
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
