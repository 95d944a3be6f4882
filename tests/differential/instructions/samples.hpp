// Operands to try an instruction on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptxrt::test {

using Values = std::vector<std::uint64_t>;

/// How a floating-point type, or each half of a packed one, is laid out.
struct FloatLayout {
  unsigned exponent_bits;
  unsigned fraction_bits;

  static std::optional<FloatLayout> of(std::string_view type);

  [[nodiscard]] std::uint64_t bias() const { return (std::uint64_t{1} << (exponent_bits - 1)) - 1; }
  [[nodiscard]] std::uint64_t smallest_normal() const { return std::uint64_t{1} << fraction_bits; }
  [[nodiscard]] std::uint64_t sign() const { return smallest_normal() << exponent_bits; }
  [[nodiscard]] std::uint64_t infinity() const { return sign() - smallest_normal(); }
};

/// `count` values for each of `types`, one operand after another. They start with every combination
/// of edge values, if there is room, and go on at random; they are the same on every machine.
Values sample_operands(const std::vector<std::string>& types, std::size_t count);

}  // namespace ptxrt::test
