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
  options.add({"-i,--input", "A", "The matrix file"}, path_);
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
Matrix<T> CholeskyInput::matrix() const {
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
  return matrix::random_positive_definite<T>(n, seed_.value_or(1));
}

template <class T>
Matrix<T> CholeskyInput::read() const {
  matrix::Digits digits;
  matrix::ReadOptions how = tables_.for_file(path_);
  how.digits = &digits;
  Matrix<T> a = matrix::read_matrix<T>(path_, how);
  if (a.rows != a.columns)
    throw InputError(path_, 0,
                     format("the matrix is {} x {}, but must be square", a.rows, a.columns));
  if (!triangle_.empty()) {
    mirror(a, triangle_ == "upper" ? Triangle::upper : Triangle::lower);
    return a;
  }
  if (const auto found = find_asymmetry(a, digits))
    throw InputError(path_, 0, asymmetry_message(a, *found));
  symmetrise(a);
  return a;
}

template <class T>
std::optional<Matrix<T>> CholeskyInput::right_hand_sides(std::size_t n) const {
  if (rhs_path_.empty()) return std::nullopt;
  Matrix<T> b = matrix::read_matrix<T>(rhs_path_, tables_.for_file(rhs_path_));
  if (b.rows != n) {
    throw InputError(
        rhs_path_, 0,
        format("A is {0} x {0}, so B needs {0} rows, but is {1} x {2}{3}", n, b.rows, b.columns,
               b.columns == n ? "\n  each right-hand side is a column: transpose it" : ""));
  }
  const auto bad = std::ranges::find_if(b.values, [](T value) { return !std::isfinite(value); });
  if (bad == b.values.end()) return b;
  const std::size_t at = bad - b.values.begin();
  throw InputError(rhs_path_, 0,
                   format("row {}, column {} (from 1) is {}", at / b.columns + 1,
                          at % b.columns + 1, matrix::shortest(*bad)));
}

template Matrix<float> CholeskyInput::matrix() const;
template Matrix<double> CholeskyInput::matrix() const;
template std::optional<Matrix<float>> CholeskyInput::right_hand_sides(std::size_t) const;
template std::optional<Matrix<double>> CholeskyInput::right_hand_sides(std::size_t) const;

}  // namespace ptxrt::cli
