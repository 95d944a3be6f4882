#include "cholesky_verdict.hpp"

#include <cmath>
#include <ostream>

#include "json.hpp"
#include "matrix/files.hpp"
#include "matrix/residual.hpp"
#include "support/format.hpp"

namespace ptxrt::cli {
namespace {

using matrix::Matrix;
using support::format;

/// Explains a failed pivot: by an element of A if one is plainly at fault.
template <class T>
std::string cause_of_failure(const Matrix<T>& a, std::size_t pivot) {
  const std::size_t k = pivot - 1;
  for (std::size_t i = 0; i <= k; ++i) {
    if (!std::isfinite(a(i, k)) || (i == k && a(k, k) <= 0))
      return format("row {}, column {} is {}", i + 1, pivot, matrix::shortest(a(i, k)));
  }
  return format("the leading {0} x {0} block is indefinite, or singular to the precision of {1}",
                pivot, sizeof(T) == sizeof(float) ? "f32; try --dtype f64" : "f64");
}

/// Prints whether the check `what` passes with this error ratio, and returns that.
bool show_check(std::string_view what, double ratio, Output& output) {
  output.text
      << (ratio <= 1
              ? format("correct: {} (the largest error is {:.2g}% of its tolerance)\n", what,
                       100 * ratio)
              : format(
                    "wrong: {} does not hold (the largest error is {:.2g} times its tolerance)\n",
                    what, ratio));
  return ratio <= 1;
}

/// Names the first few matrices whose pivots failed.
template <class T>
void show_failed_pivots(const MatrixBatch<T>& a, const std::vector<CholeskyResult>& results,
                        Output& output) {
  constexpr std::size_t max_shown = 5;
  std::size_t failures = 0;
  Matrix<T> copy;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto pivot = results[i].failed_pivot;
    if (!pivot || ++failures > max_shown) continue;
    if (failures == 1) output.json["failed_pivot"] = *pivot;
    output.text << format("{}not positive definite: pivot {} (from 1) fails\n  {}\n", a.place_of(i),
                          *pivot, cause_of_failure(a.at(i, copy), *pivot));
  }
  if (!a.is_single()) output.text << format("{} of {} matrices fail\n", failures, results.size());
}

}  // namespace

template <class T>
bool verify_cholesky(const CholeskyProblem<T>& problem, const Factorisation<T>& found,
                     Output& output) {
  output.json.update(
      {{"failed_pivot", nullptr}, {"log_determinant", nullptr}, {"residual", nullptr}});
  double log_determinant = 0;
  for (const CholeskyResult& result : found.results) {
    log_determinant += result.log_determinant;
    if (!problem.a.count) continue;
    output.json["failed_pivots"].push_back(or_null(result.failed_pivot));
    output.json["log_determinants"].push_back(result.failed_pivot ? Json()
                                                                  : Json(result.log_determinant));
  }
  if (found.has_failed()) {
    show_failed_pivots(problem.a, found.results, output);
    return false;
  }

  // The largest `measure(A, that matrix's part of another batch, its index)`.
  const auto worst = [&](const MatrixBatch<T>& others, const auto& measure) {
    std::array<Matrix<T>, 2> copies;
    double largest = 0;
    for (std::size_t i = 0; i < found.results.size(); ++i) {
      const double each = measure(problem.a.at(i, copies[0]), others.at(i, copies[1]), i);
      if (std::isnan(each) || each > largest) largest = each;
    }
    return largest;
  };
  const double residual =
      worst(found.u, [](auto& a, auto& u, auto) { return factor_residual(a, u); });
  output.json.update({{"log_determinant", log_determinant}, {"residual", residual}});
  const bool is_single = problem.a.is_single();
  output.text << format("{}: {:.{}g}\n{}: {:.2g}\n",
                        is_single ? "log-determinant" : "sum of log-determinants", log_determinant,
                        std::numeric_limits<T>::digits10 + 1,
                        is_single ? "residual" : "largest residual", residual);
  bool correct = show_check(
      "U'U = A", worst(found.u, [](auto& a, auto& u, auto) { return factor_error_ratio(a, u); }),
      output);
  if (found.x && problem.b) {
    Matrix<T> copy;
    const MatrixBatch<T>& b = *problem.b;
    const auto ratio = [&](auto& a, auto& x, auto i) {
      return solution_error_ratio(a, x, b.at(i, copy));
    };
    correct &= show_check("A X = B", worst(*found.x, ratio), output);
  }
  if (found.inverse) {
    const auto ratio = [](auto& a, auto& inverse, auto) { return inverse_error_ratio(a, inverse); };
    correct &= show_check("A inv(A) = I", worst(*found.inverse, ratio), output);
  }
  return correct;
}

template bool verify_cholesky(const CholeskyProblem<float>&, const Factorisation<float>&, Output&);
template bool verify_cholesky(const CholeskyProblem<double>&, const Factorisation<double>&,
                              Output&);

}  // namespace ptxrt::cli
