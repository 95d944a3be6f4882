// libwb's .raw format: a line with the shape, then the values row by row.
#include "matrix/files.hpp"

#include <array>

#include "matrix/numbers.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "word_reader.hpp"

namespace ptxrt::matrix {
namespace {

using support::excerpt;
using support::format;

/// Other formats would be misread: a CSV file's first line, say, is not its shape.
const std::filesystem::path& require_raw(const std::filesystem::path& path) {
  const auto extension = support::extension_of(path);
  if (extension.empty() || extension == ".raw" || extension == ".dat") return path;
  throw InputError(
      path.string(), 0,
      format("{} is not a matrix format that ptxrt knows: use .raw or .dat", extension));
}

template <class T>
class RawReader {
 public:
  RawReader(const std::filesystem::path& path, Digits* digits)
      : name_(path.string()), words_(path), digits_(digits) {}

  Matrix<T> read() {
    std::optional<Word> word = read_shape();
    const std::size_t count = matrix_.rows * matrix_.columns;
    // A value takes two bytes at least, so a header cannot make us allocate what is not there.
    matrix_.values.reserve(std::min(count, words_.file_bytes().value_or(0) / 2 + 1));

    for (; word; word = words_.next()) {
      const T value = parse(*word);
      if (matrix_.values.size() == count) {
        fail(*word, format("too many values: the header says {}, but more follow", shape()));
      }
      matrix_.values.push_back(value);
    }
    if (matrix_.values.size() != count) {
      throw InputError(name_, 0,
                       format("too few values: the header says {}, but there are only {}", shape(),
                              matrix_.values.size()));
    }
    return std::move(matrix_);
  }

 private:
  [[noreturn]] void fail(const Word& word, std::string_view problem) const {
    throw InputError(name_, word.line, problem, word.column);
  }

  [[nodiscard]] std::string shape() const {
    return format("{} x {} = {}", matrix_.rows, matrix_.columns, matrix_.rows * matrix_.columns);
  }

  /// Returns the first word after the shape's line.
  std::optional<Word> read_shape() {
    std::optional<Word> word = words_.next();
    if (!word) throw InputError(name_, 0, "the file is empty");
    const std::size_t line = word->line;
    std::array<std::size_t, 2> extents{1, 1};
    for (std::size_t i = 0; word && word->line == line; ++i, word = words_.next()) {
      const auto extent = support::parse_number<std::size_t>(word->text);
      if (!extent || i == extents.size()) {
        fail(*word, format("the first line must be the shape, as 'rows columns', but has '{}'",
                           excerpt(word->text)));
      }
      extents.at(i) = *extent;
    }
    constexpr std::size_t most = std::size_t{1} << 48U;
    if (extents[0] > most || extents[1] > most / std::max<std::size_t>(extents[0], 1)) {
      throw InputError(name_, line,
                       format("{} x {} is more than any memory holds", extents[0], extents[1]));
    }
    matrix_.rows = extents[0];
    matrix_.columns = extents[1];
    return word;
  }

  T parse(const Word& word) {
    T value{};
    const NumberProblem problem = parse_value(word.text, value);
    if (problem == NumberProblem::malformed) {
      fail(word, format("'{}' is not a number", excerpt(word.text)));
    }
    if (problem == NumberProblem::out_of_range) {
      fail(word, format("{} does not fit in {}", excerpt(word.text), type_name<T>()));
    }
    if (digits_ != nullptr) digits_->observe(word.text);
    return value;
  }

  std::string name_;
  WordReader words_;
  Digits* digits_;
  Matrix<T> matrix_;
};

}  // namespace

template <class T>
Matrix<T> read_matrix(const std::filesystem::path& path, Digits* digits) {
  return RawReader<T>(require_raw(path), digits).read();
}

template <class T>
void append_number(std::string& text, T value) {
  std::array<char, 32> digits{};
  text.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

MatrixWriter::MatrixWriter(const std::filesystem::path& path) : file_(require_raw(path)) {}

template <class T>
void MatrixWriter::write(const Matrix<T>& matrix) {
  constexpr std::size_t piece_bytes = std::size_t{1} << 16U;
  std::string text = format("{} {}\n", matrix.rows, matrix.columns);
  for (std::size_t i = 0; i < matrix.values.size(); ++i) {
    append_number(text, matrix.values[i]);
    text += (i + 1) % matrix.columns == 0 ? '\n' : ' ';
    if (text.size() < piece_bytes) continue;
    file_.write(text);
    text.clear();
  }
  file_.write(text);
  file_.commit();
}

#define PTXRT_INSTANTIATE(T)                                             \
  template Matrix<T> read_matrix(const std::filesystem::path&, Digits*); \
  template void append_number(std::string&, T);                          \
  template void MatrixWriter::write(const Matrix<T>&)
PTXRT_INSTANTIATE(float);
PTXRT_INSTANTIATE(double);
PTXRT_INSTANTIATE(std::int8_t);
PTXRT_INSTANTIATE(std::int16_t);
PTXRT_INSTANTIATE(std::int32_t);
PTXRT_INSTANTIATE(std::int64_t);
PTXRT_INSTANTIATE(std::uint8_t);
PTXRT_INSTANTIATE(std::uint16_t);
PTXRT_INSTANTIATE(std::uint32_t);
PTXRT_INSTANTIATE(std::uint64_t);
#undef PTXRT_INSTANTIATE

}  // namespace ptxrt::matrix
