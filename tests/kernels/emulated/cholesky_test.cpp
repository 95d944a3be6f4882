// Every Cholesky variant of an H100, on the emulator and under its sanitizer.
#include "kernels/cholesky/lapack_checks.hpp"
#include "kernels/emulated/hopper.hpp"
#include "matrix/lapack.hpp"
#include "matrix/positive_definite.hpp"
#include "matrix/residual.hpp"

namespace ptxrt::test {
namespace {

using CholeskyOnHopper = OnHopper;

bool is_blocked(const CholeskyOptions& options) {
  return options.kernel == CholeskyKernel::automatic;
}

TEST_F(CholeskyOnHopper, EveryVariantFactorsAndSolvesExactly) {
  for_both_types([&]<class T>(T) {
    for (const auto& options : every_version<T>(hopper())) {
      const ExactFactor<T> exact(is_blocked(options) ? 137 : 21);
      const auto [result, u] = factored(hopper(), exact.a, options, 3);
      EXPECT_TRUE(same(u.values, exact.u)) << label(options);
      EXPECT_EQ(result.failed_pivot, std::nullopt) << label(options);

      const auto x = small_integers<T>(exact.a.rows, 3);
      const auto factor = hopper().upload(u.values);
      const auto b = hopper().upload(exact.times(x).values);
      const Cholesky<T> solver(hopper(), {exact.a.rows}, options);
      solver.solve(factor, b, {2, 3});
      solver.solve(factor, b.subview(2), {1, 3});
      EXPECT_TRUE(same(b.download(), x)) << label(options);
    }
  });
}

TEST_F(CholeskyOnHopper, EveryVariantIsWithinTwiceLapacksResidual) {
  for_both_types([&]<class T>(T) {
    for (const auto& options : every_version<T>(hopper())) {
      if (!is_blocked(options) || options.variant["BAND"] != 0)
        continue;  // All have one panel here.
      for (const auto& kind : matrix::trial_kinds<T>()) {
        const Matrix<T> a = kind.make(131, {});
        Matrix<T> theirs = a;
        ASSERT_FALSE(factor_by_lapack(theirs)) << kind.name;
        EXPECT_LE(matrix::factor_residual(a, factored(hopper(), a, options).u),
                  2 * matrix::factor_residual(a, theirs))
            << kind.name << ", " << label(options);
      }
    }
  });
}

/// The smallest order at which the lowest panels have a SYRK between them.
TEST_F(CholeskyOnHopper, TheTensorCoreVariantsUpdateBetweenPanels) {
  for_both_types([&]<class T>(T) {
    for (const auto& options : every_version<T>(hopper())) {
      if (!options.variant.includes({{"BAND", 256}}) ||
          options.variant.text("KERNEL") == "blocked_fma")
        continue;
      const ExactFactor<T> exact(1300);
      EXPECT_TRUE(same(factored(hopper(), exact.a, options).u.values, exact.u)) << label(options);
    }
  });
}

TEST_F(CholeskyOnHopper, BatchesAreFactoredAndSolvedByEachKernel) {
  for (const std::size_t n : {7, 13, 30, 70}) {
    for (const Uplo uplo : {Uplo::upper, Uplo::lower}) {
      SCOPED_TRACE(n);
      expect_exact_potrf(hopper(), {n, 3, uplo}, Layout::pointers);
      for (const std::size_t columns : {1, 19, 70})
        expect_exact_potrs(hopper(), {n, columns, 2, uplo}, Layout::gaps);
    }
  }
  expect_exact_potrf(hopper(), {.n = 140, .uplo = Uplo::lower}, Layout::gaps);
  expect_exact_potri(hopper(), {70, 2}, Layout::dense);
}

TEST_F(CholeskyOnHopper, ASolveIsRefined) {
  const auto a = matrix::gram_matrix<double>(140, 1e3, 1);
  for (const std::size_t columns : {1, 3}) {
    Matrix<double> x = matrix::random_matrix<double>(a.rows, columns, 2);
    const Matrix<double> b = x;
    const auto sides = hopper().upload(b.values);
    EXPECT_TRUE(Lapack<double>(hopper())
                    .posv_mixed({a.rows, columns}, hopper().upload(a.values), sides)
                    .refined);
    sides.download(x.values);
    EXPECT_LE(matrix::solution_error_ratio(a, x, b), 1);
  }
}

/// Too many columns for narrow slabs, and a wide slab for each SM.
TEST_F(CholeskyOnHopper, ABlockSolvesAWholeSlabWithAnyStrides) {
  for (const Uplo uplo : {Uplo::upper, Uplo::lower}) {
    expect_exact_trsm(hopper(), {.m = 137, .n = 130, .uplo = uplo}, Layout::gaps, 1);
    expect_exact_trsm(
        hopper(),
        {.m = 130, .n = 137, .side = TrsmSide::right, .uplo = uplo, .unit_diagonal = true},
        Layout::pointers, 1);
  }
}

/// The smallest order whose triangle GEMM folds, and a remainder.
TEST_F(CholeskyOnHopper, SyrkTakesOnlyTheTilesOfItsTriangle) {
  expect_exact_syrk(hopper(), {.n = 1541, .k = 64, .uplo = Uplo::lower}, Layout::dense, {-1, 2});
}

}  // namespace
}  // namespace ptxrt::test
