#include "cholesky_input.hpp"

#include <algorithm>
#include <cmath>

#include "matrix/positive_definite.hpp"
#include "matrix/symmetry.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using matrix::Matrix;
using matrix::Triangle;
using support::format;

template <class T>
std::string asymmetry_message(const Matrix<T>& a, const matrix::Asymmetry& found) {
  const auto [row, column, stored] = found;
  std::string advice = "give --triangle upper or --triangle lower to say which half is meant";
  if (stored) {
    advice = format("the file stores only the {0} triangle: give --triangle {0}",
                    *stored == Triangle::upper ? "upper" : "lower");
  }
  return format(
      "the matrix is not symmetric: row {0}, column {1} (from 1) is {2}, but row {1}, column {0} "
      "is {3}\n  {4}",
      row + 1, column + 1, matrix::shortest(a(row, column)), matrix::shortest(a(column, row)),
      advice);
}

}  // namespace

void CholeskyInput::declare(Options& options) {
  options.add({"-i,--input", "A", "The matrix file, or a 3D .npy file with a batch"}, path_);
  options.add({"--size", "N", "Factor a random N x N matrix instead"}, size_);
  options.add({"--seed", "S", "The seed of the random matrix; 1 by default"}, seed_);
  options.add({"--triangle",
               "",
               "Use this half of the file, whatever the other holds",
               false,
               {"upper", "lower"}},
              triangle_);
  options.add({"--solve", "B", "Also solve A X = B, for each column of this file"}, rhs_path_);
  tables_.declare(options);
}

template <class T>
MatrixBatch<T> CholeskyInput::matrices() const {
  if (!path_.empty()) {
    if (size_ || seed_)
      throw Error(ErrorKind::usage, format("give -i or {}, not both", size_ ? "--size" : "--seed"));
    return read<T>();
  }
  if (!triangle_.empty()) throw Error(ErrorKind::usage, "--triangle is about a file: give -i A");
  if (rhs_path_.empty()) tables_.require_unused("-i A");
  const std::size_t n = size_.value_or(256);
  // A and U are both kept, so that one can be checked against the other.
  const std::size_t memory = matrix::host_memory_bytes();
  if (n != 0 && n > memory / (2 * sizeof(T)) / n) {
    throw Error(ErrorKind::usage,
                format("--size is {}, but two such matrices do not fit in the host's {}", n,
                       support::human_bytes(memory)));
  }
  return {matrix::random_positive_definite<T>(n, seed_.value_or(1))};
}

template <class T>
MatrixBatch<T> CholeskyInput::read() const {
  matrix::Digits digits;
  matrix::ReadOptions how = tables_.for_file(path_);
  how.digits = &digits;
  MatrixBatch<T> all;
  how.batch = &all.count;
  all.stacked = matrix::read_matrix<T>(path_, how);
  const auto [rows, columns, count] = all.dimensions();
  if (rows != columns)
    throw InputError(path_, 0, format("the matrix is {} x {}, but must be square", rows, columns));
  all.change_each([&](Matrix<T>& a, std::size_t index) {
    if (!triangle_.empty())
      return mirror(a, triangle_ == "upper" ? Triangle::upper : Triangle::lower);
    if (const auto found = find_asymmetry(a, digits))
      throw InputError(path_, 0, all.place_of(index) + asymmetry_message(a, *found));
    symmetrise(a);
  });
  return all;
}

template <class T>
std::optional<MatrixBatch<T>> CholeskyInput::right_hand_sides(const Dimensions& a) const {
  if (rhs_path_.empty()) return std::nullopt;
  matrix::ReadOptions how = tables_.for_file(rhs_path_);
  MatrixBatch<T> b;
  how.batch = &b.count;
  b.stacked = matrix::read_matrix<T>(rhs_path_, how);
  const auto [rows, columns, count] = b.dimensions();
  if (!b.is_single() && count != a.batch) {
    throw InputError(rhs_path_, 0,
                     format("B has {} matrices, but A has {}", *count, a.batch.value_or(1)));
  }
  if (rows != a.rows) {
    throw InputError(
        rhs_path_, 0,
        format("A is {0} x {0}, so B needs {0} rows, but is {1} x {2}{3}", a.rows, rows, columns,
               columns == a.rows ? "\n  each right-hand side is a column: transpose it" : ""));
  }
  std::vector<T>& values = b.stacked.values;
  const auto bad = std::ranges::find_if(values, [](T value) { return !std::isfinite(value); });
  if (bad != values.end()) {
    const std::size_t at = bad - values.begin();
    throw InputError(rhs_path_, 0,
                     format("{}row {}, column {} (from 1) is {}", b.place_of(at / columns / rows),
                            at / columns % rows + 1, at % columns + 1, matrix::shortest(*bad)));
  }
  b.stacked.rows = a.batch.value_or(1) * rows;
  b.count = a.batch;
  const std::size_t given = values.size();
  values.resize(b.stacked.rows * columns);
  for (std::size_t i = given; i < values.size(); ++i) values[i] = values[i - given];
  return b;
}

template MatrixBatch<float> CholeskyInput::matrices() const;
template MatrixBatch<double> CholeskyInput::matrices() const;
template std::optional<MatrixBatch<float>> CholeskyInput::right_hand_sides(const Dimensions&) const;
template std::optional<MatrixBatch<double>> CholeskyInput::right_hand_sides(
    const Dimensions&) const;

}  // namespace ptxrt::cli
