#include "common/devices.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

std::string evaluated(const std::string& text, const ExpressionOptions& options = {}) {
  const Variant variant{{"B", 96}, {"N", -7}, {"R", "0.5"}, {"T", "float"}, {"ON", "true"}};
  return support::join(Expression(text, options).values(variant), " ",
                       [](const Setting& value) { return value.text; });
}

TEST(Expression, HasTheValueThatPythonGives) {
  for (const auto& [text, value] : std::vector<std::pair<const char*, const char*>>{
           {"32 <= B <= 64, 32 <= B <= 96, 1 < 2 < 3 != 3, 3 > 2 == 2", "0 1 0 1"},
           {"B / 64, B // 64, B / 32, N // 2, N % 4, 7 % -4, -7.5 // 2, -7.5 % 2",
            "1.5 1 3.0 -4 1 -1 -4.0 0.5"},
           {"2 ** 3 ** 2, -2 ** 2, 2 ** -1, 1 + 2 * 3 - 4, 1e3, .5 + R, 0x10",
            "512 -4 0.5 3 1000.0 1.0 16"},
           {"B & (B - 1) == 0, 1 << 4 | 3, B >> 2 ^ 1, ~B", "0 19 25 -97"},
           {"0 or B, B and N, not B == 3, not 0 and 0 or 5, 0 and 1 / 0", "96 -7 1 5 0"},
           {"B if N > 0 else 2 if ON else 3, True + True", "2 2"},
           {"T == 'float', T != \"float\", T in ('int', 'float'), B not in [96], B in {1}",
            "1 0 1 0 0"},
           {"min(B, 3, 8), max([1, R]), abs(N), int(-2.5), math.ceil(B / 64), log2(8)",
            "3 1 7 -2 2 3.0"},
           {"[1] + [2**B for B in range(1, 6, 2) if B != 3] + [B]", "1 2 32 96"},
           {"sum(i for i in range(4)), len(range(9, 0, -3)), [4, 5][-1], all([]), any([0])",
            "6 3 5 1 0"},
           {"(B,)", "96"}}) {
    EXPECT_EQ(evaluated(text), value) << text;
  }
}

TEST(Expression, KeepsTheFormsOfC) {
  const ExpressionOptions in_c{.c_division = true};
  EXPECT_EQ(evaluated("B / 64 * 2, N / 2, N % 4, ceil_div(B, 64), 010", in_c), "2 -3 -3 2 10");
  EXPECT_EQ(evaluated("B && N, 0 || B, !B + 1, 0 && 1 / 0", in_c), "1 1 1 0");
  EXPECT_EQ(evaluated("B / 64 >= 1.5", in_c), "1");
  EXPECT_TRUE(Expression("B / 2 > 1", in_c).truncates());
  EXPECT_FALSE(Expression("B / 2 > 1 and B", in_c).truncates());
}

TEST(Expression, ReadsConstantsAndListsItsOtherNames) {
  const Expression size("Size[1] + n * max(i * B for i in Size)",
                        {.constants = {{"Size", "[3, 5]"}, {"n", 2}}});
  EXPECT_THAT(size.names(), ElementsAre("B"));
  EXPECT_THAT(size.integers({{"B", 10}}), ElementsAre(105));
}

TEST(Expression, WithoutAValueIsRefusedWithTheCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {"", "a number or a name is missing"},
           {"B = 3", "'= 3' is left over"},
           {"T == 'float", "a closing quote is missing"},
           {"B if B", "'else' is missing"},
           {"pow(2, 3)", "pow is not one of the functions"},
           {"abs(1, 2)", "abs cannot take 2 arguments"},
           {"99999999999999999999", "not a whole number of 64 bits"},
           {"B % (N + 7)", "96 % 0 has no value"},
           {"2 ** 63", "2 ** 63 has no value"},
           {"T + 1", "'float' is not a number"},
           {"[1][1]", "[1] at 1 has no value"},
           {"TILE", "there is no parameter TILE"},
           {"range(10**12)", "more than 1000000 elements"},
           {"[len(range(10**5)) for i in range(10**6)]", "too many steps"},
           {std::string(5000, '('), "nested too deeply"},
           {std::string(5000, '-') + "1", "nested too deeply"},
           {support::join(std::vector<std::string>(5000, "1"), "+"), "nested too deeply"}}) {
    EXPECT_THAT(message_of([&text = text] { return evaluated(text); }), HasSubstr(cause));
  }
  EXPECT_THAT(message_of([] { return Expression("3 / 2").integers(); }),
              HasSubstr("1.5 is not a whole number"));
}

}  // namespace
}  // namespace ptxrt::test
