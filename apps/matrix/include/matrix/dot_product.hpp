// How far rounding can move one particular dot product.
//
// The worst case, k u |a|.|b|, grows as k² while a signed sum grows as sqrt(k), so at large k it
// excuses anything. A statistical bound is no cure: on constant or periodic data every step rounds
// the same way. So the sum is replayed here in the kernel's precision, in the orders that kernels
// use, and the tolerance follows the rounding errors that really occur on these terms.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

namespace ptxrt::matrix {

/// How a kernel forms its products.
enum class Arithmetic {
  fma,           ///< Fused multiply-adds, rounded to nearest.
  tensor_cores,  ///< Those, or FP32 from three FP16 or TF32 products, whose sums are truncated.
};

template <class T>
class DotProduct {
 public:
  /// `a` and `b` have the same length, and finite values.
  DotProduct(std::span<const T> a, std::span<const T> b);

  /// Summed in a type that is wider than T.
  [[nodiscard]] long double exact() const { return sum_; }

  /// The most by which a right computation in T can miss exact(). Orders of summation are tried
  /// only until the tolerance reaches `enough`. Infinite if a partial sum overflows.
  [[nodiscard]] double tolerance(Arithmetic arithmetic, double enough) const;

 private:
  using Wide = std::conditional_t<std::is_same_v<T, float>, double, long double>;

  struct Order;
  struct Errors;

  [[nodiscard]] bool sums_are_exact() const;
  [[nodiscard]] double tensor_core_loss() const;
  [[nodiscard]] Errors replay(const Order& order) const;

  std::span<const T> a_;
  std::span<const T> b_;
  std::vector<Wide> terms_;
  long double sum_ = 0;
  long double magnitude_ = 0;  ///< The sum of the terms' absolute values.
  long double squares_ = 0;
  long double peak_ = 0;        ///< The largest absolute value of a partial sum.
  std::size_t peak_terms_ = 0;  ///< How many terms that partial sum has.
};

}  // namespace ptxrt::matrix
