// Lapack::posv_mixed(): when it refines, when it falls back, and what it then leaves.
#include <cstring>

#include "lapack_checks.hpp"
#include "matrix/positive_definite.hpp"
#include "matrix/residual.hpp"

namespace ptxrt::test {
namespace {

class Refining : public OnBothDevices {
 protected:
  struct Solved {
    PosvMixedResult result;
    Matrix<double> a;
    Matrix<double> x;
  };

  static std::size_t order() { return GetParam() == Where::gpu ? 1201 : 67; }

  /// With `lower`, B is passed as its transpose too.
  [[nodiscard]] Solved solve(const Matrix<double>& a, const Matrix<double>& b,
                             Uplo uplo = Uplo::upper) const {
    const bool is_lower = uplo == Uplo::lower;
    const DeviceBatch<double> matrix(gpu(), {stored(a, uplo)}, Layout::gaps);
    const DeviceBatch<double> sides(gpu(), {is_lower ? transposed(b) : b}, Layout::gaps);
    const PosvMixedResult result = Lapack<double>(gpu()).posv_mixed(
        {a.rows, b.columns, 1, uplo, is_lower}, matrix.argument(), sides.argument());
    const Matrix<double> x = sides.download()[0];
    return {result, matrix.download()[0], is_lower ? transposed(x) : x};
  }

  static void expect_fp64_accuracy(const Matrix<double>& a, const Matrix<double>& x,
                                   const Matrix<double>& b) {
    EXPECT_LE(matrix::product_residual<double>(a, x, &b), 0x1p-53);
    EXPECT_LE(matrix::solution_error_ratio(a, x, b), 1);
  }
};
PTXRT_ON_BOTH_DEVICES(Refining);

TEST_P(Refining, ReachesFp64AccuracyAndLeavesTheMatrix) {
  for (const std::size_t n : {std::size_t{1}, std::size_t{20}, order()}) {
    const auto a = matrix::graded(matrix::gram_matrix<double>(n, 1e3, 1), 1e-6, 1e6);
    for (const auto& [uplo, columns] : {std::pair(Uplo::upper, 1), std::pair(Uplo::lower, 3)}) {
      const auto b = matrix::random_matrix<double>(n, columns, 2);
      const Solved solved = solve(a, b, uplo);
      EXPECT_TRUE(solved.result.refined) << n;
      EXPECT_LE(solved.result.steps, 9);
      expect_fp64_accuracy(a, solved.x, b);
      EXPECT_EQ(std::memcmp(solved.a.values.data(), stored(a, uplo).values.data(),
                            n * n * sizeof(double)),
                0);
    }
  }
}

TEST_P(Refining, ColumnsMayBeZeroOrBeyondFp32) {
  const auto a = matrix::gram_matrix<double>(order(), 1e3, 1);
  auto b = matrix::random_matrix<double>(order(), 3, 2);
  for (std::size_t i = 0; i < b.rows; ++i) {
    b(i, 0) *= 1e-200;
    b(i, 1) = 0;
    b(i, 2) *= 1e200;
  }
  const Solved solved = solve(a, b);
  EXPECT_TRUE(solved.result.refined);
  expect_fp64_accuracy(a, solved.x, b);
}

TEST_P(Refining, FallsBackWhereFp32CannotServe) {
  const auto easy = matrix::gram_matrix<double>(order(), 1e3, 1);
  for (const auto& [a, columns] :
       {std::pair(matrix::gram_matrix<double>(order(), 1e13, 1), 1),
        std::pair(matrix::graded(easy, 1e30, 1e30), 1),
        std::pair(matrix::graded(easy, 1e-40, 1e-40), 2), std::pair(easy, 17)}) {
    const auto b = matrix::random_matrix<double>(order(), columns, 2);
    Solved solved = solve(a, b);
    EXPECT_FALSE(solved.result.refined);
    EXPECT_EQ(solved.result.failed_pivot, std::nullopt);
    expect_fp64_accuracy(a, solved.x, b);
    EXPECT_LE(factor_error_ratio(a, stored(solved.a, Uplo::upper, OtherTriangle::zero)), 1);
  }
}

TEST_P(Refining, AnIndefiniteMatrixLeavesB) {
  auto a = matrix::random_positive_definite<double>(40, 1);
  a(35, 35) = -1;
  for (const auto& b : {matrix::random_matrix<double>(40, 1, 2), Matrix<double>(40, 1)}) {
    const Solved solved = solve(a, b);
    EXPECT_FALSE(solved.result.refined);
    EXPECT_EQ(solved.result.failed_pivot, 36);
    EXPECT_EQ(solved.x, b);
  }
}

}  // namespace
}  // namespace ptxrt::test
