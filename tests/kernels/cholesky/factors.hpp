// Matrices whose factors are known, and ways to factor them. The loops over elements are in
// factors.cpp, which unlike the tests is optimised.
#pragma once

#include "common/devices.hpp"
#include "matrix/matrix.hpp"
#include "ptxrt/kernels/cholesky.hpp"

namespace ptxrt::test {

using matrix::Matrix;

/// Whole numbers from -2 to 2.
template <Real T>
Matrix<T> small_integers(std::size_t rows, std::size_t columns, std::size_t seed = 0);

/// Small integers above powers of two, so that a factorisation in any order is exact.
template <Real T>
struct ExactFactor {
  explicit ExactFactor(std::size_t n, std::size_t seed = 0);

  /// A X, which is exact for small integers too.
  [[nodiscard]] Matrix<T> times(const Matrix<T>& x) const;

  Matrix<T> u;
  Matrix<T> a;
};

/// Fails with the first element that differs.
template <Real T>
testing::AssertionResult same(const std::vector<T>& actual, const Matrix<T>& expected);

/// A matrix on the device, amid NaNs that must stay as they are.
template <Real T>
class Guarded {
 public:
  /// With `gap`, its rows lie that much further apart, and it starts that far from an alignment.
  Guarded(const Context& context, const Matrix<T>& matrix, std::size_t gap);

  [[nodiscard]] std::size_t pitch() const { return shape_.destination_pitch; }
  [[nodiscard]] View<T> view() const { return all_.subview(margin_, shape_.rows * pitch()); }
  [[nodiscard]] Matrix<T> download() const;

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
                     std::size_t gap = 0);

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
