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

}  // namespace

template <class T>
Matrix<double> reference_product(const Matrix<T>& a, const Matrix<T>& b) {
  return product(converted<double>(a), converted<double>(b));
}

template <class T>
Verdict verify_product(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c,
                       const Matrix<double>& expected, const std::optional<Digits>& digits,
                       Arithmetic arithmetic) {
  const Matrix<double> bounds = product_of_magnitudes(a, b);
  ProductVerifier<T> verifier(c, expected, bounds, a.columns, digits);
  verifier.gather(a, b, 0);
  return verifier.verdict(arithmetic);
}

template <class T>
Matrix<double> product_of_magnitudes(const Matrix<T>& a, const Matrix<T>& b) {
  return product(magnitudes(a), magnitudes(b));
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

#define PTXRT_INSTANTIATE(T)                                                            \
  template Matrix<double> reference_product(const Matrix<T>&, const Matrix<T>&);        \
  template Verdict verify_product(const Matrix<T>&, const Matrix<T>&, const Matrix<T>&, \
                                  const Matrix<double>&, const std::optional<Digits>&,  \
                                  Arithmetic);                                          \
  template Matrix<double> product_of_magnitudes(const Matrix<T>&, const Matrix<T>&);    \
  template double relative_error(std::span<const T>, std::span<const double>)
PTXRT_INSTANTIATE(float);
PTXRT_INSTANTIATE(double);
#undef PTXRT_INSTANTIATE

}  // namespace ptxrt::matrix
