#include "matrix/verify.hpp"

#include <algorithm>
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

using matrix::Arithmetic;

/// A row and a column, whose product is summed here as a kernel would sum it.
struct LongSum {
  Matrix<float> a;
  Matrix<float> b;

  static LongSum random(std::size_t k, matrix::Distribution data) {
    return {matrix::random_matrix<float>(1, k, 1, data),
            matrix::random_matrix<float>(k, 1, 2, data)};
  }

  /// The row repeats `pattern`, and the column is all `factor`.
  static LongSum periodic(std::size_t k, const std::vector<float>& pattern, float factor) {
    LongSum sum{{1, k}, {k, 1}};
    for (std::size_t i = 0; i < k; ++i) sum.a.values[i] = pattern[i % pattern.size()];
    std::ranges::fill(sum.b.values, factor);
    return sum;
  }

  /// Split-K into `parts`, each with so many interleaved `chains` of FMAs.
  [[nodiscard]] float summed(std::size_t parts = 1, std::size_t chains = 1) const {
    const std::size_t each = (a.columns + parts - 1) / parts;
    std::vector<float> sums(parts * chains);
    for (std::size_t i = 0; i < a.columns; ++i) {
      float& sum = sums[i / each * chains + i % chains];
      sum = std::fma(a.values[i], b.values[i], sum);
    }
    float total = 0;
    for (const float sum : sums) total += sum;
    return total;
  }

  [[nodiscard]] double exact() const { return reference_product(a, b).values[0]; }

  [[nodiscard]] matrix::Verdict judge(float actual, double expected,
                                      Arithmetic arithmetic = Arithmetic::fma,
                                      const std::optional<matrix::Digits>& digits = {}) const {
    Matrix<float> c(1, 1);
    Matrix<double> reference(1, 1);
    c.values[0] = actual;
    reference.values[0] = expected;
    return verify_product(a, b, c, reference, digits, arithmetic);
  }
};

TEST(Verify, ASignedSumFailsWithoutOneTermAtAnyK) {
  for (const std::size_t k : {500, 9001, 262144}) {
    LongSum sum = LongSum::random(k, matrix::Distribution::signed_uniform);
    sum.a.values.back() = sum.b.values.back() = 0.5F;  // a term of average size
    for (const auto arithmetic : {Arithmetic::fma, Arithmetic::tensor_cores}) {
      const auto right = sum.judge(sum.summed(), sum.exact(), arithmetic);
      EXPECT_TRUE(right.correct()) << k;
      EXPECT_EQ(right.inconclusive_count, 0) << k;
      EXPECT_FALSE(sum.judge(sum.summed() - 0.25F, sum.exact(), arithmetic).correct()) << k;
      EXPECT_FALSE(sum.judge(0, sum.exact(), arithmetic).correct()) << k;
      EXPECT_FALSE(sum.judge(sum.summed(), 0, arithmetic).correct()) << k;
    }
  }
}

TEST(Verify, ASumOfIntegersMustBeExact) {
  const LongSum ones = LongSum::periodic(1U << 20U, {1}, 1);
  for (const auto arithmetic : {Arithmetic::fma, Arithmetic::tensor_cores}) {
    EXPECT_TRUE(ones.judge(0x1p20F, 0x1p20, arithmetic).correct());
    EXPECT_FALSE(ones.judge(0x1p20F - 1, 0x1p20, arithmetic).correct());
  }
}

TEST(Verify, BiasedRoundingPassesInAnyOrder) {
  constexpr std::size_t k = 60000;
  LongSum cancelling = LongSum::periodic(k, {0.3F}, 0.7F);
  cancelling.a.values[k / 2 - 128] = 1e8F;
  cancelling.a.values[k / 2 + 128] = -1e8F;
  for (const LongSum& sum : {LongSum::random(k, matrix::Distribution::positive_uniform),
                             LongSum::periodic(k, {0.1F}, 0.1F), LongSum::periodic(k, {1.0001F}, 1),
                             LongSum::periodic(k, {0.7F, -0.3F, -0.1F, -0.3F}, 1.1F), cancelling}) {
    for (const auto& [parts, chains] :
         {std::pair(1, 1), {2, 1}, {3, 1}, {37, 1}, {1500, 1}, {1, 8}, {5, 4}, {3, 256}}) {
      EXPECT_TRUE(sum.judge(sum.summed(parts, chains), sum.exact()).correct())
          << sum.a.values[0] << ", " << parts << " parts of " << chains << " chains";
    }
  }
}

TEST(Verify, SaysWhereRoundingCouldHideATerm) {
  const LongSum sum = LongSum::periodic(262144, {0.1F}, 0.1F);
  ASSERT_GT(std::abs(sum.summed() - sum.exact()), 0.01);  // the chain is off by more than a term
  const auto verdict = sum.judge(sum.summed(), sum.exact());
  EXPECT_TRUE(verdict.correct());
  EXPECT_EQ(verdict.inconclusive_count, 1);
  EXPECT_FALSE(sum.judge(0.98F * sum.summed(), sum.exact()).correct());
}

TEST(Verify, AReferenceMayBeRoundedLikeAKernelOnlyIfItIsAFloat) {
  const LongSum sum = LongSum::random(262144, matrix::Distribution::positive_uniform);
  const auto passes = [&](double expected) {
    const auto digits = digits_of({matrix::shortest(expected), "0.12345678901234567"});
    return sum.judge(sum.summed(), expected, Arithmetic::fma, digits).correct();
  };
  EXPECT_TRUE(passes(sum.exact()));
  EXPECT_FALSE(passes(sum.exact() - 0.25));
  EXPECT_TRUE(passes(sum.summed(2)));
  EXPECT_TRUE(passes(std::stod(matrix::shortest(sum.summed(2)))));
}

TEST(Verify, OneWrongElementIsFoundAmongMoreDoubtfulOnesThanGetASecondLook) {
  constexpr std::size_t k = 9001;
  const auto a = matrix::random_matrix<float>(48, k, 1, matrix::Distribution::positive_uniform);
  const auto b = matrix::random_matrix<float>(k, 48, 2, matrix::Distribution::positive_uniform);
  const auto exact = reference_product(a, b);
  auto c = matrix::converted<float>(exact);
  for (float& value : c.values) value += 0.001F;  // as a chain of FMAs is off
  c(40, 3) -= 0.25F;
  const auto verdict = verify_product(a, b, c, exact);
  EXPECT_TRUE(verdict.is_sampled);
  ASSERT_EQ(verdict.bad_count, 1);
  EXPECT_EQ(std::pair(verdict.first_bad->row, verdict.first_bad->column), std::pair(40UL, 3UL));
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
