// A rounding-error bound for one particular dot product.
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

/// The instructions with which a kernel multiplies and accumulates.
enum class Arithmetic {
  fma,           ///< Fused multiply-adds, rounded to nearest.
  tensor_cores,  ///< FMAs, or FP32 emulated by three FP16 or TF32 products with truncated sums.
};

template <class T>
class DotProduct {
 public:
  /// `a` and `b` have the same length, and finite values.
  DotProduct(std::span<const T> a, std::span<const T> b);

  /// The dot product, accumulated in a type that is wider than T.
  [[nodiscard]] long double exact() const { return sum_; }

  /// The largest error against exact() that a correct computation in T can have. Summation orders
  /// are tried only until the tolerance reaches `enough`. Infinite if a partial sum overflows.
  [[nodiscard]] double tolerance(Arithmetic arithmetic, double enough) const;

 private:
  using Wide = std::conditional_t<std::is_same_v<T, float>, double, long double>;

  struct SummationOrder;
  struct Errors;

  [[nodiscard]] bool sums_are_exact() const;
  [[nodiscard]] double tensor_core_loss() const;
  [[nodiscard]] Errors replay(const SummationOrder& order) const;

  std::span<const T> a_;
  std::span<const T> b_;
  std::vector<Wide> terms_;
  long double sum_ = 0;
  long double magnitude_ = 0;  ///< The sum of the terms' absolute values.
  long double squares_ = 0;
  long double largest_partial_sum_ = 0;  ///< The largest absolute value of a partial sum.
  std::size_t terms_at_largest_ = 0;     ///< The number of terms in the largest partial sum.
};

}  // namespace ptxrt::matrix
