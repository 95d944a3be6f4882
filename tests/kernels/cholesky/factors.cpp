#include "factors.hpp"

#include <cmath>

#include "matrix/verify.hpp"

namespace ptxrt::test {

template <Real T>
Matrix<T> small_integers(std::size_t rows, std::size_t columns, std::size_t seed) {
  auto values = matrix::random_matrix<T>(rows, columns, rows + columns + seed);
  for (T& value : values.values) value = std::round(2 * value);
  return values;
}

template <Real T>
ExactFactor<T>::ExactFactor(std::size_t n, std::size_t seed) : u(small_integers<T>(n, n, seed)) {
  for (std::size_t i = 0; i < n; ++i) {
    std::fill(&u(i, 0), &u(i, i), T{0});
    u(i, i) = static_cast<T>(1U << (i % 3));
  }
  a = matrix::converted<T>(reference_product(transposed(u), u));
}

template <Real T>
Matrix<T> ExactFactor<T>::times(const Matrix<T>& x) const {
  return matrix::converted<T>(reference_product(a, x));
}

template <Real T>
testing::AssertionResult same(const std::vector<T>& actual, const Matrix<T>& expected) {
  if (actual.size() != expected.values.size()) return testing::AssertionFailure() << "sizes differ";
  const std::size_t i = std::ranges::mismatch(actual, expected.values).in1 - actual.begin();
  if (i == actual.size()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "(" << i / expected.columns << ", " << i % expected.columns
                                     << ") is " << actual[i] << ", not " << expected.values[i];
}

template <Real T>
Guarded<T>::Guarded(const Context& context, const Matrix<T>& matrix, std::size_t gap)
    : shape_{matrix.rows, matrix.columns, 0, matrix.columns + gap},
      margin_(64 + gap),
      all_(context.allocate<T>(2 * margin_ + matrix.rows * pitch())) {
  all_.fill(NAN);
  view().upload_2d_async(matrix.values, shape_);
  context.synchronize();
}

template <Real T>
Matrix<T> Guarded<T>::download() const {
  std::vector<T> all = all_.download();
  Matrix<T> matrix(shape_.rows, shape_.columns);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    T* const row = &all[margin_ + i * pitch()];
    std::copy_n(row, matrix.columns, &matrix(i, 0));
    std::fill_n(row, matrix.columns, NAN);
  }
  EXPECT_TRUE(std::ranges::all_of(all, [](T value) { return std::isnan(value); }));
  return matrix;
}

template <Real T>
Factored<T> factored(const Context& context, Matrix<T> a, const CholeskyOptions& options,
                     std::size_t gap) {
  for (std::size_t i = 0; i < a.rows; ++i) std::fill(&a(i, 0), &a(i, i), NAN);
  const Guarded<T> memory(context, a, gap);
  const CholeskyResult result = cholesky(context, {a.rows, memory.pitch()}, memory.view(), options);
  return {result, memory.download()};
}

#define PTXRT_INSTANTIATE(T)                                                       \
  template Matrix<T> small_integers(std::size_t, std::size_t, std::size_t);        \
  template struct ExactFactor<T>;                                                  \
  template testing::AssertionResult same(const std::vector<T>&, const Matrix<T>&); \
  template class Guarded<T>;                                                       \
  template Factored<T> factored(const Context&, Matrix<T>, const CholeskyOptions&, std::size_t)
PTXRT_INSTANTIATE(float);
PTXRT_INSTANTIATE(double);
#undef PTXRT_INSTANTIATE

}  // namespace ptxrt::test
