#pragma once

#include "common/devices.hpp"
#include "matrix/verify.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::test {

using matrix::Matrix;
using matrix::random_matrix;

/// A B, computed into the middle of a buffer of NaNs whose ends must stay as they were.
template <Real T>
Matrix<T> product(const Context& context, const Matrix<T>& a, const Matrix<T>& b,
                  const MatmulOptions& options) {
  constexpr std::size_t margin = 33;  // odd, so that C is not aligned
  Matrix<T> c(a.rows, b.columns);
  const auto padded = context.allocate<T>(c.values.size() + 2 * margin);
  padded.fill(std::numeric_limits<T>::quiet_NaN());
  const auto inner = padded.subview(margin, c.values.size());
  matmul(context, {a.rows, b.columns, a.columns}, context.upload(a.values),
         context.upload(b.values), inner, options);
  inner.download(c.values);
  for (const auto& end : {padded.subview(0, margin), padded.subview(margin + inner.size())}) {
    EXPECT_THAT(end.download(), testing::Each(testing::IsNan()));
  }
  return c;
}

/// Judges `c` as `ptxrt matmul` does, for a kernel with this `arithmetic`.
template <Real T>
testing::AssertionResult is_right(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c,
                                  matrix::Arithmetic arithmetic) {
  const auto verdict = verify_product(a, b, c, reference_product(a, b), {}, arithmetic);
  const auto& bad = verdict.first_bad;
  if (!bad) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << a.rows << "x" << b.columns << "x" << a.columns << ": " << verdict.bad_count
         << " wrong; C(" << bad->row << ", " << bad->column << ") is " << bad->actual << ", not "
         << bad->expected << " within " << bad->tolerance;
}

inline matrix::Arithmetic arithmetic_of(const MatmulOptions& options) {
  using enum MatmulKernel;
  const bool uses_only_fmas =
      options.kernel == naive || options.kernel == tiled || options.kernel == fma;
  return uses_only_fmas ? matrix::Arithmetic::fma : matrix::Arithmetic::tensor_cores;
}

/// Expects no error that rounding cannot explain, and Inf and NaN in place.
template <Real T>
void expect_right(const Context& context, const Matrix<T>& a, const Matrix<T>& b,
                  const MatmulOptions& options) {
  EXPECT_TRUE(is_right(a, b, product(context, a, b, options), arithmetic_of(options)))
      << to_string(options.kernel);
}

template <Real T>
void expect_right(const Context& context, const MatmulShape& shape, const MatmulOptions& options) {
  expect_right(context, random_matrix<T>(shape.m, shape.k, 1),
               random_matrix<T>(shape.k, shape.n, 2), options);
}

/// Operands on which rounding errors add up instead of cancelling: positive, constant and periodic.
inline std::vector<std::pair<Matrix<float>, Matrix<float>>> biased_operands(
    const MatmulShape& shape) {
  const auto [a, b] =
      std::pair(random_matrix<float>(shape.m, shape.k, 1, matrix::Distribution::positive_uniform),
                random_matrix<float>(shape.k, shape.n, 2, matrix::Distribution::positive_uniform));
  std::vector<std::pair<Matrix<float>, Matrix<float>>> operands{{a, b}};
  for (const std::size_t period : {1, 2, 3}) {
    auto& [left, right] = operands.emplace_back(a, b);
    for (std::size_t i = 0; i < left.values.size(); ++i) {
      const std::size_t phase = i % shape.k % period;
      left.values[i] = a(i / shape.k, phase) * (phase == 1 ? -1.0F : 1.0F);
    }
    for (std::size_t i = 0; i < right.values.size(); ++i) right.values[i] = b(0, i % shape.n);
  }
  return operands;
}

}  // namespace ptxrt::test
