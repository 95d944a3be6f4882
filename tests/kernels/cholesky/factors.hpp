#pragma once

#include "common/devices.hpp"
#include "matrix/verify.hpp"
#include "ptxrt/kernels/cholesky.hpp"

namespace ptxrt::test {

using matrix::Matrix;

/// Whole numbers from -2 to 2.
template <Real T>
Matrix<T> small_integers(std::size_t rows, std::size_t columns) {
  auto values = matrix::random_matrix<T>(rows, columns, rows + columns);
  for (T& value : values.values) value = std::round(2 * value);
  return values;
}

/// Small integers above powers of two, so that a factorisation in any order is exact.
template <Real T>
struct ExactFactor {
  explicit ExactFactor(std::size_t n) : u(small_integers<T>(n, n)) {
    Matrix<T> transposed(n, n);
    for (std::size_t i = 0; i < n; ++i) {
      std::fill(&u(i, 0), &u(i, i), T{0});
      u(i, i) = static_cast<T>(1U << (i % 3));
      for (std::size_t j = i; j < n; ++j) transposed(j, i) = u(i, j);
    }
    a = matrix::converted<T>(reference_product(transposed, u));
  }

  Matrix<T> u;
  Matrix<T> a;
};

/// A matrix on the device, amid NaNs that must stay as they are.
template <Real T>
class Guarded {
 public:
  /// With `gap`, its rows lie that much further apart, and it starts that far from an alignment.
  Guarded(const Context& context, const Matrix<T>& matrix, std::size_t gap = 0)
      : shape_{matrix.rows, matrix.columns, 0, matrix.columns + gap},
        margin_(64 + gap),
        all_(context.allocate<T>(2 * margin_ + matrix.rows * pitch())) {
    all_.fill(NAN);
    view().upload_2d_async(matrix.values, shape_);
    context.synchronize();
  }

  [[nodiscard]] std::size_t pitch() const { return shape_.destination_pitch; }
  [[nodiscard]] View<T> view() const { return all_.subview(margin_, shape_.rows * pitch()); }

  [[nodiscard]] Matrix<T> download() const {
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

 private:
  Copy2d shape_;
  std::size_t margin_;
  Buffer<T> all_;
};

template <Real T>
struct Factored {
  CholeskyResult result;
  Matrix<T> u;
};

/// The lower triangle is spoilt first, since nothing may read it.
template <Real T>
Factored<T> factored(const Context& context, Matrix<T> a, const CholeskyOptions& options,
                     std::size_t gap = 0) {
  for (std::size_t i = 0; i < a.rows; ++i) std::fill(&a(i, 0), &a(i, i), NAN);
  const Guarded<T> memory(context, a, gap);
  const CholeskyResult result = cholesky(context, {a.rows, memory.pitch()}, memory.view(), options);
  return {result, memory.download()};
}

/// Every variant of every kernel that the device has.
template <Real T>
std::vector<CholeskyOptions> every_version(const Context& context) {
  std::vector<CholeskyOptions> all{{CholeskyKernel::per_column}, {CholeskyKernel::single_block}};
  for (const Variant& variant : Cholesky<T>(context, {1}).variants())
    all.push_back({.variant = variant});
  return all;
}

inline std::string label(const CholeskyOptions& options) {
  return std::string(to_string(options.kernel)) + " " + to_string(options.variant);
}

/// Calls `check` with a float and with a double.
void for_both_types(const auto& check) {
  check(0.0F);
  check(0.0);
}

}  // namespace ptxrt::test
