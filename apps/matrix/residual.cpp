#include "matrix/residual.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "matrix/dot_product.hpp"
#include "matrix/parallel.hpp"
#include "support/activity.hpp"

namespace ptxrt::matrix {
namespace {

template <class T>
using Wide = std::conditional_t<std::is_same_v<T, float>, double, long double>;

constexpr double wrong = std::numeric_limits<double>::infinity();
constexpr std::size_t chunk_rows = 32;

/// The dot product of each row of `left` with each row of `right`. If `triangular`, the part of
/// `left` below its diagonal is skipped.
template <class W, class T>
Matrix<W> row_products(const Matrix<T>& left, const Matrix<W>& right, bool triangular = false) {
  Matrix<W> products(left.rows, right.rows);
  const support::Activity activity("checking", "", left.rows);
  parallel_for(left.rows, chunk_rows, [&](std::size_t first, std::size_t end) {
    activity.advance(end - first);
    for (std::size_t i = first; i < end; ++i) {
      const std::size_t from = triangular ? i : 0;
      for (std::size_t p = 0; p < right.rows; ++p) {
        products(i, p) = std::transform_reduce(&left(i, from), &left(i, 0) + left.columns,
                                               &right(p, from), W{0});
      }
    }
  });
  return products;
}

/// Probe vectors x, as rows, such that the sum of (r x)² is the squared norm of any vector r:
/// exactly for a small n, and else as Hutchinson's estimate.
template <class W>
Matrix<W> probes(std::size_t n) {
  const bool exact = n <= 128;
  Matrix<W> x(exact ? n : 16, n);
  std::mt19937 engine(n);
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    const W random = engine() % 2 == 0 ? 0.25 : -0.25;
    x.values[i] = exact ? W(i % (n + 1) == 0) : random;
  }
  return x;
}

/// The squared norm of each row of (UᵀU - A) S, where S has `scales` on its diagonal.
template <class T, class W>
std::vector<W> squared_row_errors(const Matrix<T>& a, const Matrix<T>& u,
                                  const std::vector<W>& scales) {
  Matrix<W> x = probes<W>(a.rows);
  for (std::size_t i = 0; i < x.values.size(); ++i) x.values[i] *= scales[i % a.rows];
  const Matrix<W> ax = row_products(a, x);
  const Matrix<W> ux = row_products(u, x, true);

  std::vector<W> squares(a.rows);
  parallel_for(a.rows, chunk_rows, [&](std::size_t first, std::size_t end) {
    Matrix<T> columns(end - first, end);
    Matrix<W> ux_above(x.rows, end);
    for (std::size_t k = 0; k < end; ++k) {
      for (std::size_t j = std::max(first, k); j < end; ++j) columns(j - first, k) = u(k, j);
      for (std::size_t p = 0; p < x.rows; ++p) ux_above(p, k) = ux(k, p);
    }
    const Matrix<W> utux = row_products(columns, ux_above);
    for (std::size_t j = first; j < end; ++j) {
      for (std::size_t p = 0; p < x.rows; ++p) {
        const W error = utux(j - first, p) - ax(j, p);
        squares[j] += error * error;
      }
    }
  });
  return squares;
}

/// The squared norm of each row of A S, where S has `scales` on its diagonal.
template <class T, class W>
std::vector<W> squared_row_norms(const Matrix<T>& a, const std::vector<W>& scales) {
  std::vector<W> squares(a.rows);
  parallel_for(a.rows, chunk_rows, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      squares[i] =
          std::transform_reduce(scales.begin(), scales.end(), &a(i, 0), W{0}, std::plus{},
                                [](W scale, W value) { return scale * value * scale * value; });
    }
  });
  return squares;
}

template <class T>
bool has_factor_form(const Matrix<T>& u) {
  for (std::size_t i = 0; i < u.rows; ++i) {
    if (!(u(i, i) > 0) || std::any_of(&u(i, 0), &u(i, i), [](T value) { return value != 0; }))
      return false;
  }
  return std::ranges::all_of(u.values, [](T value) { return std::isfinite(value); });
}

/// The larger of two ratios, where NaN is the largest of all.
double worse(double ratio, long double other) {
  return std::isnan(other) ? wrong : std::max(ratio, static_cast<double>(other));
}

/// The error of element (i, j) of UᵀU as a fraction of what rounding can cause in that very sum.
/// `left` and `right` hold -a_ij and 1, and then columns i and j of U.
double element_error_ratio(const Matrix<float>& a, std::size_t i, std::size_t j,
                           std::span<const float> left, std::span<const float> right) {
  const DotProduct<float> from_a(left, right);
  const auto error = static_cast<double>(std::abs(from_a.exact()));
  // blocked_split keeps each element of column j to 2^-39 sqrt(a_jj), however small it is.
  const double underflow =
      0x1p-36 * std::sqrt(static_cast<double>(left.size()) * a(i, i) * a(j, j));
  // Kernels either subtract each product from a_ij, or sum the products first.
  double summing = from_a.tolerance(Arithmetic::tensor_cores, error);
  if (summing < error) {
    const DotProduct<float> from_zero(left.subspan(1), right.subspan(1));
    summing = std::max(summing, from_zero.tolerance(Arithmetic::tensor_cores, error));
  }
  // Doubled, because the blocked kernels mix both orders in more ways than are replayed.
  return error / (2 * summing + underflow);
}

/// The worst element_error_ratio() in row i.
double row_error_ratio(const Matrix<float>& a, const Matrix<float>& u, std::size_t i) {
  std::vector<double> ratios(a.rows);
  parallel_for(a.rows, chunk_rows, [&](std::size_t first, std::size_t end) {
    std::vector<float> left(i + 2);
    Matrix<float> rights(end - first, i + 2);
    for (std::size_t k = 0; k < std::min(i + 1, end); ++k) {
      left[k + 1] = u(k, i);
      for (std::size_t j = first; j < end; ++j) rights(j - first, k + 1) = u(k, j);
    }
    for (std::size_t j = first; j < end; ++j) {
      const std::size_t terms = std::min(i, j) + 2;
      left[0] = -a(i, j);
      rights(j - first, 0) = 1;
      ratios[j] =
          element_error_ratio(a, i, j, {left.data(), terms}, {&rights(j - first, 0), terms});
    }
  });
  return std::ranges::max(ratios);
}

/// Checks the rows with the largest `errors` element by element. The bound on a row's norm grows
/// with n while the terms shrink, so from n of a few hundred it would hide a missing term.
double elementwise_ratio(const Matrix<float>& a, const Matrix<float>& u,
                         std::vector<double> errors) {
  constexpr std::size_t rows_to_recheck = 4;
  double ratio = 0;
  for (std::size_t round = 0; round < std::min(rows_to_recheck, a.rows); ++round) {
    const auto worst = std::ranges::max_element(errors);
    *worst = -1;
    ratio = std::max(ratio, row_error_ratio(a, u, worst - errors.begin()));
  }
  return ratio;
}

/// The largest element of each column of |S A||X|, where S scales row i by 1 / sqrt(a_ii).
template <class T, class W>
std::vector<W> largest_row_magnitudes(const Matrix<T>& a, Matrix<W> columns) {
  for (W& value : columns.values) value = std::abs(value) + std::numeric_limits<T>::min();
  Matrix<W> magnitudes(a.rows, columns.rows);
  parallel_for(a.rows, chunk_rows, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      for (std::size_t p = 0; p < columns.rows; ++p) {
        magnitudes(i, p) =
            std::transform_reduce(&a(i, 0), &a(i, 0) + a.columns, &columns(p, 0), W{0}, std::plus{},
                                  [](W value, W factor) { return std::abs(value) * factor; });
      }
    }
  });
  std::vector<W> largest(columns.rows);
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t p = 0; p < columns.rows; ++p)
      largest[p] = std::max(largest[p], magnitudes(i, p) / std::sqrt(W{a(i, i)}));
  }
  return largest;
}

}  // namespace

template <class T>
double factor_residual(const Matrix<T>& a, const Matrix<T>& u) {
  if (a.rows == 0) return 0;
  const std::vector<Wide<T>> ones(a.rows, 1);
  const auto sum = [](const auto& squares) { return std::reduce(squares.begin(), squares.end()); };
  return static_cast<double>(
      std::sqrt(sum(squared_row_errors(a, u, ones)) / sum(squared_row_norms(a, ones))));
}

template <class T>
double factor_error_ratio(const Matrix<T>& a, const Matrix<T>& u) {
  using W = Wide<T>;
  using Limits = std::numeric_limits<T>;
  if (!has_factor_form(u)) return wrong;
  std::vector<W> scales(a.rows);
  for (std::size_t i = 0; i < a.rows; ++i) scales[i] = 1 / std::sqrt(W{a(i, i)});

  const auto norms = squared_row_norms(a, scales);
  const auto errors = squared_row_errors(a, u, scales);
  W largest_norm = 0;
  W underflow = 0;
  for (std::size_t i = 0; i < a.rows; ++i) {
    largest_norm = std::max(largest_norm, std::sqrt(norms[i]) * scales[i]);
    underflow = std::max(underflow, Limits::denorm_min() / W{a(i, i)});
  }
  const W tolerance =
      static_cast<W>(a.rows + 32) * (Limits::epsilon() / 2 * largest_norm + underflow);
  double ratio = 0;
  std::vector<double> row_ratios(a.rows);
  for (std::size_t i = 0; i < a.rows; ++i) {
    row_ratios[i] = static_cast<double>(std::sqrt(errors[i]) * scales[i] / tolerance);
    ratio = worse(ratio, row_ratios[i]);
  }
  // In double, the bound on a row's norm is below any term that matters, at every size that fits in
  // memory.
  if constexpr (std::is_same_v<T, float>) {
    const double elementwise = ratio <= 1 ? elementwise_ratio(a, u, std::move(row_ratios)) : 0;
    if (elementwise > 1) return elementwise;
  }
  return ratio;
}

template <class T>
double solution_error_ratio(const Matrix<T>& a, const Matrix<T>& x, const Matrix<T>& b) {
  using W = Wide<T>;
  using Limits = std::numeric_limits<T>;
  Matrix<W> columns(x.columns, x.rows);
  for (std::size_t i = 0; i < x.rows; ++i) {
    for (std::size_t p = 0; p < x.columns; ++p) columns(p, i) = x(i, p);
  }
  // Normwise, once A has a unit diagonal: U fills in, so a row's own |A||x| would be too little.
  const std::vector<W> weights = largest_row_magnitudes(a, columns);
  const Matrix<W> ax = row_products(a, columns);
  double ratio = 0;
  for (std::size_t i = 0; i < x.rows; ++i) {
    for (std::size_t p = 0; p < x.columns; ++p) {
      const W bound = std::sqrt(W{a(i, i)}) * weights[p] + Limits::min();
      ratio = worse(ratio, std::abs(ax(i, p) - b(i, p)) /
                               (static_cast<W>(3 * a.rows + 32) * Limits::epsilon() / 2 * bound));
    }
  }
  return ratio;
}

#define PTXRT_INSTANTIATE(T)                                              \
  template double factor_residual(const Matrix<T>&, const Matrix<T>&);    \
  template double factor_error_ratio(const Matrix<T>&, const Matrix<T>&); \
  template double solution_error_ratio(const Matrix<T>&, const Matrix<T>&, const Matrix<T>&)
PTXRT_INSTANTIATE(float);
PTXRT_INSTANTIATE(double);
#undef PTXRT_INSTANTIATE

}  // namespace ptxrt::matrix
