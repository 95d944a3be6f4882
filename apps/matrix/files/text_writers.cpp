#include "formats.hpp"
#include "support/format.hpp"

namespace ptxrt::matrix {
namespace {

/// Buffers formatted numbers, so that the file gets few large writes.
class NumberWriter {
 public:
  NumberWriter(const MatrixView& matrix, support::OutputFile& file)
      : matrix_(matrix), file_(file) {}

  void add(std::size_t index, char after) {
    matrix_.append_element(text_, index);
    text_ += after;
    if (text_.size() >= std::size_t{1} << 16U) flush();
  }

  void flush() {
    file_.write(text_);
    text_.clear();
  }

 private:
  const MatrixView& matrix_;
  support::OutputFile& file_;
  std::string text_;
};

void write_rows(const MatrixView& matrix, char separator, support::OutputFile& file) {
  NumberWriter numbers(matrix, file);
  for (std::size_t i = 0; i < matrix.shape.count(); ++i) {
    numbers.add(i, (i + 1) % matrix.shape.columns == 0 ? '\n' : separator);
  }
  numbers.flush();
}

}  // namespace

void write_raw(const MatrixView& matrix, support::OutputFile& file) {
  file.write(support::format("{} {}\n", matrix.shape.rows, matrix.shape.columns));
  write_rows(matrix, ' ', file);
}

void write_csv(const MatrixView& matrix, support::OutputFile& file) {
  write_rows(matrix, ',', file);
}

void write_tsv(const MatrixView& matrix, support::OutputFile& file) {
  write_rows(matrix, '\t', file);
}

void write_matrix_market(const MatrixView& matrix, support::OutputFile& file) {
  const auto [rows, columns] = matrix.shape;
  file.write(support::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                             matrix.type.is_real() ? "real" : "integer", rows, columns));
  NumberWriter numbers(matrix, file);
  for (std::size_t i = 0; i < rows * columns; ++i) numbers.add(i % rows * columns + i / rows, '\n');
  numbers.flush();
}

}  // namespace ptxrt::matrix
