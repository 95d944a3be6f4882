#include "differential/kernels/comparison.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "support/format.hpp"

namespace ptxrt::test::whole {
namespace {

double decode(Type type, std::uint64_t bits) {
  if (type == Type::f64) return std::bit_cast<double>(bits);
  if (type == Type::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return static_cast<double>(bits);
}

bool is_within(const Bound& bound, double actual, double expected) {
  return std::abs(actual - expected) <= bound.absolute + bound.relative * std::abs(expected);
}

}  // namespace

testing::AssertionResult element_agrees(const Output& actual, std::size_t index,
                                        std::uint64_t expected) {
  const Array& array = actual.array;
  const std::uint64_t bits = actual.elements.at(index);
  const double value = decode(array.type, bits);
  const double wanted = decode(array.type, expected);
  if (array.bound ? is_within(*array.bound, value, wanted) : bits == expected)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << support::format("{}[{}] is {} ({:#x}), but the GPU's is {} ({:#x})", array.name, index,
                            value, bits, wanted, expected);
}

testing::AssertionResult agrees(const Output& actual, const Output& expected) {
  for (std::size_t i = 0; i < expected.elements.size(); ++i)
    if (auto result = element_agrees(actual, i, expected.elements[i]); !result) return result;
  return testing::AssertionSuccess();
}

testing::AssertionResult is_informative(const Output& output) {
  const auto& [array, elements] = output;
  const auto is_finite = [type = array.type](std::uint64_t bits) {
    return std::isfinite(decode(type, bits));
  };
  const auto zeros = static_cast<std::size_t>(std::ranges::count(elements, 0U));
  const std::set distinct(elements.begin(), elements.end());

  if (2 * zeros > elements.size())
    return testing::AssertionFailure() << array.name << " is mostly zeros";
  if (distinct.size() < std::min<std::size_t>(elements.size(), 4))
    return testing::AssertionFailure() << array.name << " has hardly any different values";
  if (!std::ranges::all_of(elements, is_finite))
    return testing::AssertionFailure() << array.name << " is not all finite";
  return testing::AssertionSuccess();
}

}  // namespace ptxrt::test::whole
