#include "ptxrt/ptx/body.hpp"

#include <gmock/gmock.h>

#include "ptxrt/error.hpp"

namespace ptxrt::test {
namespace {

ptx::Operand value_of(std::string_view expression) {
  return ptx::parse_initializer({.line = 1, .initializer = expression}, "k.ptx");
}

TEST(ConstantExpressions, HaveNoUndefinedCases) {
  EXPECT_EQ(value_of("1 << 64").value, 0U);
  EXPECT_EQ(value_of("-5 >> 200").value, ~std::uint64_t{0});
  EXPECT_EQ(value_of("(1 << 63) / -1").value, std::uint64_t{1} << 63U);
}

TEST(ConstantExpressions, AreRefusedIfTheyAreWrong) {
  for (const std::string& text : std::vector<std::string>{
           "1 / 0", "1 % 0", "1.5 * 2", "~1.5", "0f3F800000 + 0f3F800000", "(1 + 2", "1 +", "1 ? 2",
           "(.u64)1.5", std::string(1000, '(') + '1' + std::string(1000, ')')})
    EXPECT_THROW(value_of(text), InputError) << text;
}

}  // namespace
}  // namespace ptxrt::test
