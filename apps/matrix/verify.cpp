#include "matrix/verify.hpp"

#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "ptxrt/error.hpp"

namespace ptxrt::matrix {
namespace {

Matrix<double> product(const Matrix<double>& a, const Matrix<double>& b) {
  if (std::max({a.rows, a.columns, b.columns}) > std::numeric_limits<int>::max()) {
    throw Error(ErrorKind::unsupported,
                "OpenBLAS cannot check a product with a side of 2^31 or more");
  }
  const support::Activity activity("multiplying on the CPU, to check");
  Matrix<double> c(a.rows, b.columns);
  const auto m = static_cast<int>(a.rows);
  const auto n = static_cast<int>(b.columns);
  const auto k = static_cast<int>(a.columns);
  if (m != 0 && n != 0 && k != 0) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a.values.data(), k,
                b.values.data(), n, 0, c.values.data(), n);
  }
  return c;
}

template <class T>
Matrix<double> magnitudes(const Matrix<T>& matrix) {
  Matrix<double> result = converted<double>(matrix);
  for (double& value : result.values) value = std::abs(value);
  return result;
}

/// The error as a fraction of its tolerance; infinite where only one side is a number.
template <class T>
double error_ratio(T actual, double expected, double tolerance) {
  constexpr double hopeless = std::numeric_limits<double>::infinity();
  if (std::isnan(actual) || std::isnan(expected)) {
    return std::isnan(actual) == std::isnan(expected) ? 0 : hopeless;
  }
  if (std::isinf(actual)) {
    const bool overflows = std::abs(expected) > std::numeric_limits<T>::max();
    return overflows && std::signbit(actual) == std::signbit(expected) ? 0 : hopeless;
  }
  const double error = std::abs(actual - expected);
  if (error == 0) return 0;
  return std::isfinite(error) && std::isfinite(tolerance) ? error / tolerance : hopeless;
}

}  // namespace

template <class T>
Matrix<double> reference_product(const Matrix<T>& a, const Matrix<T>& b) {
  return product(converted<double>(a), converted<double>(b));
}

template <class T>
Verdict verify_product(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c,
                       const Matrix<double>& expected, const std::optional<Digits>& digits) {
  return compare_product(c, expected, product_of_magnitudes(a, b), a.columns, digits);
}

template <class T>
Matrix<double> product_of_magnitudes(const Matrix<T>& a, const Matrix<T>& b) {
  return product(magnitudes(a), magnitudes(b));
}

template <class T>
Verdict compare_product(const Matrix<T>& c, const Matrix<double>& expected,
                        const Matrix<double>& bounds, std::size_t k,
                        const std::optional<Digits>& digits) {
  using Limits = std::numeric_limits<T>;
  const auto steps = static_cast<double>(k + 16);

  Verdict verdict;
  for (std::size_t i = 0; i < c.values.size(); ++i) {
    const double bound = std::min(bounds.values[i], std::numeric_limits<double>::max());
    const double tolerance = steps * (Limits::epsilon() / 2 * bound + Limits::denorm_min()) +
                             (digits ? digits->rounding(expected.values[i]) : 0);
    const double ratio = error_ratio(c.values[i], expected.values[i], tolerance);
    verdict.worst_ratio = std::max(verdict.worst_ratio, ratio);
    if (ratio <= 1) continue;
    if (verdict.bad_count++ == 0) {
      verdict.first_bad = {i / c.columns, i % c.columns, c.values[i], expected.values[i],
                           tolerance};
    }
  }
  return verdict;
}

template <class T>
double relative_error(std::span<const T> actual, std::span<const double> expected) {
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += (actual[i] - expected[i]) * (actual[i] - expected[i]);
    norm += expected[i] * expected[i];
  }
  return std::sqrt(error / norm);
}

#define PTXRT_INSTANTIATE(T)                                                                       \
  template Matrix<double> reference_product(const Matrix<T>&, const Matrix<T>&);                   \
  template Verdict verify_product(const Matrix<T>&, const Matrix<T>&, const Matrix<T>&,            \
                                  const Matrix<double>&, const std::optional<Digits>&);            \
  template Matrix<double> product_of_magnitudes(const Matrix<T>&, const Matrix<T>&);               \
  template Verdict compare_product(const Matrix<T>&, const Matrix<double>&, const Matrix<double>&, \
                                   std::size_t, const std::optional<Digits>&);                     \
  template double relative_error(std::span<const T>, std::span<const double>)
PTXRT_INSTANTIATE(float);
PTXRT_INSTANTIATE(double);
#undef PTXRT_INSTANTIATE

}  // namespace ptxrt::matrix
