#include "matrix/residual.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "parallel.hpp"
#include "support/activity.hpp"

namespace ptxrt::matrix {
namespace {

template <class T>
using Wide = std::conditional_t<std::is_same_v<T, float>, double, long double>;

constexpr double wrong = std::numeric_limits<double>::infinity();
constexpr std::size_t piece_rows = 32;

/// Each row of `left` times each row of `right`, from the diagonal on if `triangular`.
template <class W, class T>
Matrix<W> row_products(const Matrix<T>& left, const Matrix<W>& right, bool triangular = false) {
  Matrix<W> products(left.rows, right.rows);
  const support::Activity activity("checking", "", left.rows);
  in_parallel(left.rows, piece_rows, [&](std::size_t first, std::size_t end) {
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

/// Rows x for which the sum of (r x)² is, or estimates, the squared length of any r.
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

/// The squared length of each row of (UᵀU - A) S, where S has `scales` on its diagonal.
template <class T, class W>
std::vector<W> squared_row_errors(const Matrix<T>& a, const Matrix<T>& u,
                                  const std::vector<W>& scales) {
  Matrix<W> x = probes<W>(a.rows);
  for (std::size_t i = 0; i < x.values.size(); ++i) x.values[i] *= scales[i % a.rows];
  const Matrix<W> ax = row_products(a, x);
  const Matrix<W> ux = row_products(u, x, true);

  std::vector<W> squares(a.rows);
  in_parallel(a.rows, piece_rows, [&](std::size_t first, std::size_t end) {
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

/// The same of A S.
template <class T, class W>
std::vector<W> squared_row_lengths(const Matrix<T>& a, const std::vector<W>& scales) {
  std::vector<W> squares(a.rows);
  in_parallel(a.rows, piece_rows, [&](std::size_t first, std::size_t end) {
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

}  // namespace

template <class T>
double factor_residual(const Matrix<T>& a, const Matrix<T>& u) {
  if (a.rows == 0) return 0;
  const std::vector<Wide<T>> ones(a.rows, 1);
  const auto sum = [](const auto& squares) { return std::reduce(squares.begin(), squares.end()); };
  return static_cast<double>(
      std::sqrt(sum(squared_row_errors(a, u, ones)) / sum(squared_row_lengths(a, ones))));
}

template <class T>
double factor_error_ratio(const Matrix<T>& a, const Matrix<T>& u) {
  using W = Wide<T>;
  using Limits = std::numeric_limits<T>;
  if (!has_factor_form(u)) return wrong;
  std::vector<W> scales(a.rows);
  for (std::size_t i = 0; i < a.rows; ++i) scales[i] = 1 / std::sqrt(W{a(i, i)});

  const auto lengths = squared_row_lengths(a, scales);
  const auto errors = squared_row_errors(a, u, scales);
  W longest = 0;
  W underflow = 0;
  for (std::size_t i = 0; i < a.rows; ++i) {
    longest = std::max(longest, std::sqrt(lengths[i]) * scales[i]);
    underflow = std::max(underflow, Limits::denorm_min() / W{a(i, i)});
  }
  const W tolerance = static_cast<W>(a.rows + 32) * (Limits::epsilon() / 2 * longest + underflow);
  double ratio = 0;
  for (std::size_t i = 0; i < a.rows; ++i)
    ratio = worse(ratio, std::sqrt(errors[i]) * scales[i] / tolerance);
  return ratio;
}

template <class T>
double solution_error_ratio(const Matrix<T>& a, const Matrix<T>& x, const Matrix<T>& b) {
  using W = Wide<T>;
  using Limits = std::numeric_limits<T>;
  // No element of |Uᵀ||U| exceeds sqrt(a_ii a_jj), so row i's bound is sqrt(a_ii) times a weight.
  Matrix<W> columns(x.columns, x.rows);
  std::vector<W> weights(x.columns);
  for (std::size_t i = 0; i < x.rows; ++i) {
    for (std::size_t p = 0; p < x.columns; ++p) {
      columns(p, i) = x(i, p);
      weights[p] += std::sqrt(W{a(i, i)}) * (std::abs(W{x(i, p)}) + Limits::min());
    }
  }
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
