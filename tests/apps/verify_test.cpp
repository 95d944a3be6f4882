#include "matrix/verify.hpp"

#include <cmath>

#include "common/common.hpp"

namespace ptxrt::test {
namespace {

using matrix::Matrix;

matrix::Digits digits_of(std::initializer_list<std::string_view> numbers) {
  matrix::Digits digits;
  for (const auto number : numbers) digits.observe(number);
  return digits;
}

TEST(Digits, WholeNumbersAloneExcuseNoFraction) {
  const auto whole = digits_of({"0", "1", "1e3"});
  EXPECT_EQ(whole.rounding(0), 0);
  EXPECT_DOUBLE_EQ(whole.rounding(1), 5e-6);
  EXPECT_DOUBLE_EQ(whole.rounding(1000), 5e-3);
}

TEST(Digits, ShortNumbersExcuseOnlyTheirLastDecimal) {
  EXPECT_DOUBLE_EQ(digits_of({"1", "0.5"}).rounding(1), 0.05);
  EXPECT_DOUBLE_EQ(digits_of({"1e+06", "0.5"}).rounding(1e6), 5);
}

TEST(Digits, FollowFixedDecimalsOrSignificantDigits) {
  const auto fixed = digits_of({"475.", "-540.4", "518.27", "0.05", "nan"});
  EXPECT_DOUBLE_EQ(fixed.rounding(475), 0.005);
  EXPECT_DOUBLE_EQ(fixed.rounding(0), 0.005);
  const auto general = digits_of({"123457", "0.00123457", "1.23457e+09"});
  EXPECT_DOUBLE_EQ(general.rounding(123457), 0.5);
  EXPECT_DOUBLE_EQ(general.rounding(1.23457e9), 5000);
  EXPECT_DOUBLE_EQ(general.rounding(0.00123457), 5e-9);
}

template <class T>
bool accepts(T actual, double expected, std::size_t k = 4) {
  Matrix<T> a(1, k);
  Matrix<T> b(k, 1);
  a.values[0] = b.values[0] = 1;  // so that |A||B| is 1
  Matrix<T> c(1, 1);
  Matrix<double> reference(1, 1);
  c.values[0] = actual;
  reference.values[0] = expected;
  return verify_product(a, b, c, reference).correct();
}

TEST(Verify, TheToleranceFollowsTheTypeAndK) {
  EXPECT_TRUE(accepts(1.0F, 1 + 19 * 0x1p-24));
  EXPECT_FALSE(accepts(1.0F, 1 + 21 * 0x1p-24));
  EXPECT_TRUE(accepts(1.0F, 1 + 21 * 0x1p-24, 6));
  EXPECT_TRUE(accepts(1.0, 1 + 18 * 0x1p-53));
  EXPECT_FALSE(accepts(1.0, 1 + 22 * 0x1p-53));
}

TEST(Verify, InfAndNanMustMatch) {
  EXPECT_TRUE(accepts(NAN, NAN));
  EXPECT_TRUE(accepts(INFINITY, INFINITY));
  EXPECT_TRUE(accepts(INFINITY, 1e60));
  EXPECT_FALSE(accepts(NAN, 1));
  EXPECT_FALSE(accepts(1.0F, NAN));
  EXPECT_FALSE(accepts(INFINITY, 1));
  EXPECT_FALSE(accepts(1.0F, INFINITY));
  EXPECT_FALSE(accepts(-INFINITY, INFINITY));
}

}  // namespace
}  // namespace ptxrt::test
