// Chooses a file's format, and is the one place that knows the element types.
#include "matrix/files.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "formats.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt::matrix {

struct FileFormat {
  std::string_view extension;
  Shape (*read)(const Reading&);
  void (*write)(const MatrixView&, support::OutputFile&);
  bool states_shape = true;
};

namespace {

/// A Matrix Market banner outranks the extension: to the other formats it would be a title or a
/// comment, and an array would come out transposed.
template <Shape (*read)(TextReader&, const Reading&)>
Shape read_text(const Reading& reading) {
  TextReader text(reading.path());
  TextReader start = text.sample();
  const bool has_banner = start.next_line() && is_banner(start.rest_of_line());
  return has_banner ? read_matrix_market(text, reading) : read(text, reading);
}

constexpr auto file_formats = std::to_array<FileFormat>({
    {".raw", read_text<read_raw>, write_raw},
    {".dat", read_text<read_raw>, write_raw},
    {".csv", read_text<read_table>, write_csv, false},
    {".tsv", read_text<read_table>, write_tsv, false},
    {".mtx", read_text<read_matrix_market>, write_matrix_market},
    {".npy", read_npy, write_npy},
});

const FileFormat& format_of(const std::filesystem::path& path) {
  const auto extension = support::extension_of(path);
  if (extension.empty()) return file_formats.front();  // a pipe or a device, say
  const auto* found = std::ranges::find(file_formats, extension, &FileFormat::extension);
  if (found != file_formats.end()) return *found;
  const auto known =
      support::join(file_formats, ", ", [](const FileFormat& each) { return each.extension; });
  throw InputError(path.string(), 0,
                   support::format("{} is not a matrix format that ptxrt knows: use one of {}",
                                   extension, known));
}

[[noreturn]] void refuse_empty(const std::string& name, Shape shape) {
  throw InputError(name, 0,
                   support::format("a table cannot hold a {} x {} matrix: use .raw, .mtx or .npy",
                                   shape.rows, shape.columns));
}

}  // namespace

void print_note(const std::string& note) {
  support::clear_activity_line();
  static_cast<void>(std::fprintf(stderr, "ptxrt: %s\n", note.c_str()));
}

template <class T>
Matrix<T> read_matrix(const std::filesystem::path& path, const ReadOptions& options) {
  Matrix<T> matrix;
  ElementsOf<T> elements(matrix.values);
  const Shape shape = format_of(path).read(Reading(path, elements, options));
  matrix.rows = shape.rows;
  matrix.columns = shape.columns;
  return matrix;
}

template <class T>
void append_number(std::string& text, T value) {
  std::array<char, 32> digits{};
  text.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

MatrixWriter::MatrixWriter(const std::filesystem::path& path)
    : format_(&format_of(path)), name_(path.string()), file_(path) {}

template <class T>
void MatrixWriter::write(const Matrix<T>& matrix) {
  const std::vector<T>& values = matrix.values;
  if (values.empty() && !format_->states_shape) refuse_empty(name_, {matrix.rows, matrix.columns});
  const support::Activity writing("writing", name_, values.size());
  const auto append = [&](std::string& text, std::size_t index) {
    append_number(text, values[index]);
    writing.advance();
  };
  format_->write(
      {.shape = {matrix.rows, matrix.columns},
       .type = ElementType::of<T>(),
       .bytes = {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)},
       .append_element = append},
      file_);
  file_.commit();
}

#define PTXRT_INSTANTIATE(T)                                                        \
  template Matrix<T> read_matrix(const std::filesystem::path&, const ReadOptions&); \
  template void append_number(std::string&, T);                                     \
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
