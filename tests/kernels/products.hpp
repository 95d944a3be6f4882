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

/// Expects every element within (K + 16) u |A||B| of the exact product, and Inf and NaN in place.
template <Real T>
void expect_right(const Context& context, const Matrix<T>& a, const Matrix<T>& b,
                  const MatmulOptions& options) {
  const auto verdict =
      verify_product(a, b, product(context, a, b, options), reference_product(a, b));
  if (const auto& bad = verdict.first_bad) {
    ADD_FAILURE() << to_string(options.kernel) << " " << a.rows << "x" << b.columns << "x"
                  << a.columns << ": " << verdict.bad_count << " wrong; C(" << bad->row << ", "
                  << bad->column << ") is " << bad->actual << ", not " << bad->expected
                  << " within " << bad->tolerance;
  }
}

template <Real T>
void expect_right(const Context& context, const MatmulShape& shape, const MatmulOptions& options) {
  expect_right(context, random_matrix<T>(shape.m, shape.k, 1),
               random_matrix<T>(shape.k, shape.n, 2), options);
}

}  // namespace ptxrt::test
