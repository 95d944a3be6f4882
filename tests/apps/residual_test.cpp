// The verdicts on factors and solutions pass right ones, and fail wrong ones.
#include "matrix/residual.hpp"

#include <cmath>

#include "common/common.hpp"
#include "matrix/lapack.hpp"
#include "matrix/positive_definite.hpp"
#include "matrix/verify.hpp"

namespace ptxrt::test {
namespace {

using matrix::Matrix;

Matrix<float> factor_of(Matrix<float> a) {
  EXPECT_EQ(factor_by_lapack(a), std::nullopt);
  return a;
}

TEST(FactorVerdict, PassesLapacksAndFailsOneWrongElementOfAnyScale) {
  for (const std::size_t n : {20, 300}) {  // Exactly, and by probes.
    const auto a = matrix::graded(matrix::random_positive_definite<float>(n, 1), 1e6, 1e-6);
    const auto u = factor_of(a);
    EXPECT_LT(factor_error_ratio(a, u), 0.2);
    for (const auto [i, j] :
         {std::array<std::size_t, 2>{0, 0}, {0, n - 1}, {n - 2, n - 1}, {n - 1, n - 1}}) {
      Matrix<float> wrong = u;
      wrong(i, j) += 1e-4F * u(j, j);
      EXPECT_GT(factor_error_ratio(a, wrong), 1) << n << ": " << i << ", " << j;
    }
  }
}

TEST(FactorVerdict, FailsAFactorWithTheElevenBitsOfFp16) {
  const auto a = matrix::gram_matrix<float>(300, 1e3, 1);
  Matrix<float> u = factor_of(a);
  for (float& value : u.values)
    value = std::bit_cast<float>((std::bit_cast<unsigned>(value) + 0x1000U) & ~0x1FFFU);
  EXPECT_GT(factor_error_ratio(a, u), 1);
}

TEST(FactorVerdict, FailsOneDroppedTermOfAverageSize) {
  constexpr std::size_t n = 1500;
  const auto a = matrix::random_positive_definite<float>(n, 1);
  const auto u = factor_of(a);
  EXPECT_LT(factor_error_ratio(a, u), 1);
  // To leave a term out of one sum is to factor a matrix that has it added.
  Matrix<float> other = a;
  other(1000, 1400) = other(1400, 1000) = a(1000, 1400) + 0.25F / a(0, 0);
  EXPECT_GT(factor_error_ratio(a, factor_of(other)), 1);
}

/// The textbook's factorisation: one chain of FMAs for each element.
Matrix<float> factor_by_chains(Matrix<float> u) {
  for (std::size_t k = 0; k < u.rows; ++k) {
    const float pivot = std::sqrt(u(k, k));
    for (std::size_t j = 0; j < u.rows; ++j) u(k, j) = j < k ? 0 : u(k, j) / pivot;
    for (std::size_t i = k + 1; i < u.rows; ++i) {
      for (std::size_t j = i; j < u.rows; ++j) u(i, j) = std::fma(-u(k, i), u(k, j), u(i, j));
    }
  }
  return u;
}

TEST(FactorVerdict, PassesTheBiasedRoundingOfChains) {
  constexpr std::size_t n = 260;
  std::vector<Matrix<float>> matrices;
  for (const auto& kind : matrix::trial_kinds<float>()) matrices.push_back(kind.make(n, {}));
  Matrix<float>& constant = matrices.emplace_back(n, n);
  for (std::size_t i = 0; i < n * n; ++i) constant.values[i] = i % (n + 1) == 0 ? 1.1F : 3e-4F;
  for (const auto& a : matrices) {
    EXPECT_LT(factor_error_ratio(a, factor_by_chains(a)), 1) << a(0, 1);
    EXPECT_LT(factor_error_ratio(a, factor_of(a)), 1) << a(0, 1);
  }
}

TEST(FactorVerdict, FailsWhatIsNoFactorAtAll) {
  const auto a = matrix::random_positive_definite<float>(5, 1);
  const auto with = [&](std::size_t i, std::size_t j, float factor, float term) {
    Matrix<float> u = factor_of(a);
    u(i, j) = u(i, j) * factor + term;
    return factor_error_ratio(a, u);
  };
  EXPECT_EQ(with(3, 1, 1, 1e-30F), INFINITY);
  EXPECT_EQ(with(1, 3, 1, NAN), INFINITY);
  EXPECT_EQ(with(4, 4, -1, 0), INFINITY);
}

TEST(FactorResidual, IsExactWhenSmallAndCloseWhenLarge) {
  for (const auto& [n, slack] : {std::pair(100, 1e-4), {400, 0.1}}) {
    const auto a = matrix::random_positive_definite<float>(n, 1);
    const auto u = factor_of(a);
    Matrix<float> other = a;
    const auto change = matrix::random_positive_definite<float>(n, 2);
    for (std::size_t i = 0; i < a.values.size(); ++i) other.values[i] += 0.01F * change.values[i];
    const double expected =
        matrix::relative_error<float>(a.values, matrix::converted<double>(other).values);
    EXPECT_NEAR(factor_residual(other, u), expected, slack * expected);
  }
}

TEST(SolutionVerdict, PassesARoundedSolutionAndFailsAWrongOne) {
  const auto a = matrix::random_positive_definite<float>(50, 1);
  auto x = matrix::random_matrix<float>(50, 3, 2);
  const auto b = matrix::converted<float>(reference_product(a, x));
  EXPECT_LT(solution_error_ratio(a, x, b), 0.1);
  x(49, 2) += 1e-3F;
  EXPECT_GT(solution_error_ratio(a, x, b), 1);
  x(0, 0) = NAN;
  EXPECT_EQ(solution_error_ratio(a, x, b), INFINITY);
}

TEST(SolutionVerdict, FailsAMissingElementOfALargeSystem) {
  const auto a = matrix::random_positive_definite<float>(2500, 1);
  auto x = matrix::random_matrix<float>(2500, 1, 2);
  x(7, 0) = 0.25F;
  const auto b = matrix::converted<float>(reference_product(a, x));
  EXPECT_LT(solution_error_ratio(a, x, b), 0.1);
  x(7, 0) = 0;
  EXPECT_GT(solution_error_ratio(a, x, b), 10);
}

TEST(TrialMatrices, HaveAboutTheConditionThatWasAskedFor) {
  for (const auto& a : {matrix::gram_matrix<double>(200, 1e6, 1),
                        matrix::gaussian_kernel_matrix<double>(200, 0.5, 1e6, 1)}) {
    // The largest eigenvalue is between the trace over n and the trace.
    double trace = 0;
    for (std::size_t i = 0; i < a.rows; ++i) trace += a(i, i);
    const auto is_definite_less = [&](double shift) {
      Matrix<double> shifted = a;
      for (std::size_t i = 0; i < a.rows; ++i) shifted(i, i) -= shift;
      return !factor_by_lapack(shifted);
    };
    EXPECT_TRUE(is_definite_less(trace / 200 / 1e6));
    EXPECT_FALSE(is_definite_less(trace / 1e6));
  }
}

}  // namespace
}  // namespace ptxrt::test
