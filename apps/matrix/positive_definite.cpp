#include "matrix/positive_definite.hpp"

#include <cblas.h>

#include <cmath>

#include "matrix/parallel.hpp"
#include "matrix/symmetry.hpp"
#include "support/activity.hpp"

namespace ptxrt::matrix {
namespace {

/// Element i of a geometric sequence of n numbers from 1 to `last`.
double geometric_step(std::size_t i, std::size_t n, double last) {
  return std::pow(last,
                  static_cast<double>(i) / static_cast<double>(std::max<std::size_t>(n - 1, 1)));
}

/// A slight underestimate of the largest eigenvalue, by power iteration.
double largest_eigenvalue(const Matrix<double>& a) {
  const auto n = static_cast<int>(a.rows);
  std::vector<double> x(a.rows, 1);
  std::vector<double> y(a.rows);
  for (int round = 0; round < 12; ++round, x.swap(y)) {
    cblas_dsymv(CblasRowMajor, CblasUpper, n, 1 / cblas_dnrm2(n, x.data(), 1), a.values.data(), n,
                x.data(), 1, 0, y.data(), 1);
  }
  return cblas_dnrm2(n, x.data(), 1);
}

/// Adds a diagonal shift that gives a nearly singular matrix the condition number `condition`. Only
/// the upper triangle of `upper` is read.
template <class T>
Matrix<T> shifted(Matrix<double> upper, double condition) {
  const double shift = largest_eigenvalue(upper) / condition;
  for (std::size_t i = 0; i < upper.rows; ++i) upper(i, i) += shift;
  Matrix<T> a = converted<T>(upper);
  mirror(a, Triangle::upper);
  return a;
}

Matrix<double> gram_by_openblas(const Matrix<double>& x) {
  const auto n = static_cast<int>(x.rows);
  Matrix<double> upper(x.rows, x.rows);
  cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, n, n, 1, x.values.data(), n, 0,
              upper.values.data(), n);
  return upper;
}

/// The upper triangle of kernel(|p - q|² / width²), for n random points in the unit square.
Matrix<double> kernel_of_random_points(std::size_t n, double width, std::uint64_t seed,
                                       double (*kernel)(double)) {
  const auto points = random_matrix<double>(n, 2, seed, Distribution::positive_uniform);
  Matrix<double> upper(n, n);
  parallel_for(n, 64, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      for (std::size_t j = i; j < n; ++j) {
        const double x = (points(i, 0) - points(j, 0)) / width;
        const double y = (points(i, 1) - points(j, 1)) / width;
        upper(i, j) = kernel(x * x + y * y);
      }
    }
  });
  return upper;
}

}  // namespace

template <class T>
Matrix<T> random_positive_definite(std::size_t n, std::uint64_t seed) {
  const support::Activity activity("making a matrix");
  Matrix<T> a = random_matrix<T>(n, n, seed);
  mirror(a, Triangle::upper);
  for (std::size_t i = 0; i < n; ++i) a(i, i) = 2 * std::sqrt(static_cast<T>(n));
  return a;
}

template <class T>
Matrix<T> gram_matrix(std::size_t n, double condition, std::uint64_t seed,
                      const GramProduct& product) {
  Matrix<double> x = random_matrix<double>(n, n, seed);
  for (std::size_t i = 0; i < n; ++i) {
    cblas_dscal(static_cast<int>(n), geometric_step(i, n, 1 / std::sqrt(condition)), &x(i, 0), 1);
  }
  return shifted<T>(product ? product(x) : gram_by_openblas(x), condition);
}

template <class T>
Matrix<T> gaussian_kernel_matrix(std::size_t n, double width, double condition,
                                 std::uint64_t seed) {
  const auto kernel = [](double square) { return std::exp(-square / 2); };
  return shifted<T>(kernel_of_random_points(n, width, seed, kernel), condition);
}

template <class T>
Matrix<T> matern_matrix(std::size_t n, double width, double condition, std::uint64_t seed) {
  const auto kernel = [](double square) {
    const double r = std::sqrt(3 * square);
    return (1 + r) * std::exp(-r);
  };
  return shifted<T>(kernel_of_random_points(n, width, seed, kernel), condition);
}

template <class T>
Matrix<T> graded(Matrix<T> a, double first, double last) {
  std::vector<double> scales(a.rows);
  for (std::size_t i = 0; i < a.rows; ++i)
    scales[i] = geometric_step(a.rows - 1 - i, a.rows, first) * geometric_step(i, a.rows, last);
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < a.rows; ++j)
      a(i, j) = static_cast<T>(a(i, j) * (scales[i] * scales[j]));
  }
  return a;
}

template <class T>
std::vector<TrialKind<T>> trial_kinds() {
  using Size = std::size_t;
  using Product = const GramProduct&;
  static constexpr double worst = sizeof(T) == sizeof(float) ? 1e6 : 1e14;
  return {
      {"gram", [](Size n, Product by) { return gram_matrix<T>(n, 1e4, 1, by); }},
      {"ill-conditioned", [](Size n, Product by) { return gram_matrix<T>(n, worst, 1, by); }},
      {"well-conditioned", [](Size n, Product) { return random_positive_definite<T>(n, 1); }},
      {"falling",
       [](Size n, Product by) { return graded(gram_matrix<T>(n, 1e3, 1, by), 1e3, 1e-3); }},
      {"rising",
       [](Size n, Product by) { return graded(gram_matrix<T>(n, 1e3, 1, by), 1e-3, 1e3); }},
      {"wide-gaussian",
       [](Size n, Product) { return gaussian_kernel_matrix<T>(n, 0.5, worst, 1); }},
      {"narrow-gaussian",
       [](Size n, Product) { return gaussian_kernel_matrix<T>(n, 0.05, worst, 1); }},
      {"matern", [](Size n, Product) { return matern_matrix<T>(n, 0.2, worst, 1); }},
  };
}

#define PTXRT_INSTANTIATE(T)                                                              \
  template Matrix<T> random_positive_definite(std::size_t, std::uint64_t);                \
  template Matrix<T> gram_matrix(std::size_t, double, std::uint64_t, const GramProduct&); \
  template Matrix<T> gaussian_kernel_matrix(std::size_t, double, double, std::uint64_t);  \
  template Matrix<T> matern_matrix(std::size_t, double, double, std::uint64_t);           \
  template Matrix<T> graded(Matrix<T>, double, double)
PTXRT_INSTANTIATE(float);
PTXRT_INSTANTIATE(double);
#undef PTXRT_INSTANTIATE
template std::vector<TrialKind<float>> trial_kinds();
template std::vector<TrialKind<double>> trial_kinds();

}  // namespace ptxrt::matrix
