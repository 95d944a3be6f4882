// NVRTC reads this file too.
#pragma once

namespace ptxrt::ops {

/// A number that the host has prepared, so that a kernel can divide by it with one multiplication.
/// Both it and the dividends are under 2^31.
class Divisor {
 public:
  constexpr explicit Divisor(unsigned value = 1) : value_(value) {
    while (1ULL << (shift_ - 31) < value) ++shift_;
    multiplier_ = static_cast<unsigned>(((1ULL << shift_) + value - 1) / value);
  }

  [[nodiscard]] constexpr unsigned value() const { return value_; }

  friend constexpr unsigned operator/(unsigned dividend, const Divisor& by) {
    return static_cast<unsigned>(static_cast<unsigned long long>(dividend) * by.multiplier_ >>
                                 by.shift_);
  }
  friend constexpr unsigned operator%(unsigned dividend, const Divisor& by) {
    return dividend - dividend / by * by.value_;
  }

 private:
  unsigned value_;
  unsigned multiplier_ = 0;
  unsigned shift_ = 31;
};

}  // namespace ptxrt::ops
