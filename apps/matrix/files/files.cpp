// Chooses a file's format, and is the one place that knows the element types.
#include "matrix/files.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "compression.hpp"
#include "formats.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt::matrix {

struct FileFormat {
  std::string_view extension;
  Shape (*read)(ByteSource, const ReadState&);
  void (*write)(const MatrixView&, support::OutputFile&);  ///< Null for a read-only format.
  bool states_shape = true;
};

namespace {

/// A Matrix Market banner or Octave's header outranks the extension: to the other formats it would
/// be a title or a comment, and the values would land in the wrong places.
template <Shape (*read)(TextReader&, const ReadState&)>
Shape read_text(ByteSource source, const ReadState& state) {
  TextReader text(std::move(source), state);
  if (has_octave_header(text.look_ahead())) return read_octave(text, state);
  TextReader start = text.look_ahead();
  const bool has_banner = start.next_line() && is_banner(start.rest_of_line());
  return has_banner ? read_matrix_market(text, state) : read(text, state);
}

Shape read_npz(ByteSource source, const ReadState& state) {
  return read_npy(ByteSource(only_array_of_npz(std::move(source), state)), state);
}

constexpr auto file_formats = std::to_array<FileFormat>({
    {".raw", read_text<read_raw>, write_raw},
    {".dat", read_text<read_raw>, write_raw},
    {".csv", read_text<read_table>, write_csv, false},
    {".tsv", read_text<read_table>, write_tsv, false},
    {".txt", read_text<read_table>, write_tsv, false},
    {".mtx", read_text<read_matrix_market>, write_matrix_market},
    {".npy", read_npy, write_npy},
    {".npz", read_npz, nullptr},
});

const FileFormat& format_of(const std::filesystem::path& path, std::string_view extension) {
  if (extension.empty()) return file_formats.front();  // a pipe or a device, say
  const auto* found = std::ranges::find(file_formats, extension, &FileFormat::extension);
  if (found != file_formats.end()) return *found;
  const auto known =
      support::join(file_formats, ", ", [](const FileFormat& each) { return each.extension; });
  throw InputError(path.string(), 0,
                   support::format("{} is not a matrix format that ptxrt knows: use one of {}",
                                   extension, known));
}

const FileFormat& format_to_write(const std::filesystem::path& path) {
  const std::string extension = support::extension_of(path);
  if (extension != ".gz" && format_of(path, extension).write != nullptr)
    return format_of(path, extension);
  throw InputError(
      path.string(), 0,
      support::format("{} is read but not written: use .npy, or a text format", extension));
}

Shape read_any_format(const ReadState& state) {
  const FileFormat& file_format = format_of(state.path(), state.extension());
  ByteSource source{support::InputFile(state.path())};
  if (!state.is_gzipped()) return file_format.read(std::move(source), state);
  return file_format.read(ByteSource(gunzip(std::move(source), state)), state);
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

void note_rounding(const ReadOptions& options, std::string_view where, std::string_view what,
                   ElementType type) {
  std::string note = support::format("{}: {} are rounded to {}", where, what, type.name());
  if (type.bytes < sizeof(double)) note += support::format("; {}", options.how_to_keep_precision);
  options.note(note);
}

template <class T>
Matrix<T> read_matrix(const std::filesystem::path& path, const ReadOptions& options) {
  Matrix<T> matrix;
  ElementsOf<T> elements(matrix.values);
  const Shape shape = read_any_format(ReadState(path, elements, options));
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

MatrixWriter::MatrixWriter(const std::filesystem::path& path, std::optional<std::size_t> batch)
    : format_(&format_to_write(path)), batch_(batch), name_(path.string()), file_(path) {
  if (batch && format_->write != write_npy)
    throw InputError(name_, 0, "only .npy can hold a batch of matrices");
}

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
       .append_element = append,
       .batch = batch_},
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
