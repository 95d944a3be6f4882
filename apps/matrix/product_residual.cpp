#include <array>
#include <cmath>
#include <limits>

#include "matrix/parallel.hpp"
#include "matrix/residual.hpp"

namespace ptxrt::matrix {
namespace {

constexpr std::size_t residual_probes = 4;

/// A few vectors side by side.
using ProbeRows = std::vector<std::array<long double, residual_probes>>;

template <class T>
ProbeRows applied(const Factor<T>& factor, const ProbeRows& x) {
  const Matrix<T>& stored = factor.matrix;
  ProbeRows y(factor.is_transposed ? stored.columns : stored.rows);
  parallel_for(y.size(), 64, [&](std::size_t first, std::size_t end) {
    // Blocks of terms keep a transposed matrix's cache lines in use.
    constexpr std::size_t block = 64;
    for (std::size_t start = 0; start < x.size(); start += block) {
      for (std::size_t i = first; i < end; ++i) {
        auto sums = y[i];
        for (std::size_t k = start; k < std::min(start + block, x.size()); ++k) {
          const long double value = factor.is_transposed ? stored(k, i) : stored(i, k);
          for (std::size_t p = 0; p < residual_probes; ++p) sums[p] += value * x[k][p];
        }
        y[i] = sums;
      }
    }
  });
  return y;
}

template <class T>
long double frobenius_norm(const Matrix<T>& matrix) {
  long double squares = 0;
  for (const long double value : matrix.values) squares += value * value;
  return std::sqrt(squares);
}

}  // namespace

template <class T>
double product_residual(const Factor<T>& a, const Factor<T>& b, const Matrix<T>* c) {
  ProbeRows probes(b.is_transposed ? b.matrix.rows : b.matrix.columns);
  const auto random = random_matrix<double>(probes.size(), residual_probes, 1);
  for (std::size_t i = 0; i < probes.size(); ++i) {
    for (std::size_t p = 0; p < residual_probes; ++p) probes[i][p] = std::copysign(1, random(i, p));
  }
  const ProbeRows found = applied(a, applied(b, probes));
  const ProbeRows wanted = c != nullptr ? applied<T>(*c, probes) : probes;
  long double squares = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (std::size_t p = 0; p < residual_probes; ++p)
      squares += (found[i][p] - wanted[i][p]) * (found[i][p] - wanted[i][p]);
  }
  if (squares == 0) return 0;
  return static_cast<double>(std::sqrt(squares / residual_probes) /
                             (frobenius_norm(a.matrix) * frobenius_norm(b.matrix)));
}

template <class T>
double inverse_error_ratio(const Matrix<T>& a, const Matrix<T>& inverse) {
  // Powers of two scale exactly.
  std::vector<T> scales(a.rows);
  for (std::size_t i = 0; i < a.rows; ++i) scales[i] = std::ldexp(T{1}, std::ilogb(a(i, i)) / 2);
  Matrix<T> scaled = a;
  Matrix<T> scaled_inverse = inverse;
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < a.rows; ++j) {
      scaled(i, j) = a(i, j) / scales[i] / scales[j];
      scaled_inverse(i, j) = inverse(i, j) * scales[i] * scales[j];
    }
  }
  const double tolerance =
      (8 + std::sqrt(static_cast<double>(a.rows))) * std::numeric_limits<T>::epsilon() / 2;
  const double residual = product_residual<T>(scaled, scaled_inverse, nullptr);
  return std::isnan(residual) ? INFINITY : residual / tolerance;
}

template double inverse_error_ratio(const Matrix<float>&, const Matrix<float>&);
template double inverse_error_ratio(const Matrix<double>&, const Matrix<double>&);
template double product_residual(const Factor<float>&, const Factor<float>&, const Matrix<float>*);
template double product_residual(const Factor<double>&, const Factor<double>&,
                                 const Matrix<double>*);

}  // namespace ptxrt::matrix
