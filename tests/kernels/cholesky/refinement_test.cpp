// Both forms of Lapack::posv_mixed(): when they refine, when they give up, and what they leave.
#include <cstring>

#include "allocation_counter.hpp"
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

  struct Queued {
    std::vector<int> outcome;  ///< Refined, steps and failed pivot.
    Matrix<double> x;
  };

  [[nodiscard]] Queued solve_async(const Matrix<double>& a, const Matrix<double>& b,
                                   std::size_t max_steps = 10) const {
    const DeviceBatch<double> matrix(gpu(), {a}, Layout::gaps);
    const DeviceBatch<double> sides(gpu(), {b}, Layout::gaps);
    const auto outcome = gpu().upload(std::vector{-1, -1, -1});
    Lapack<double>(gpu()).posv_mixed_async(
        {a.rows, b.columns}, matrix.argument(), sides.argument(),
        {outcome.subview(0, 1), outcome.subview(1, 1), outcome.subview(2, 1), max_steps});
    EXPECT_EQ(matrix.download()[0], a);
    return {outcome.download(), sides.download()[0]};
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

    const Queued queued = solve_async(a, b);
    EXPECT_THAT(queued.outcome, ElementsAre(0, 1, 36));
    EXPECT_EQ(queued.x, b);
  }
}

TEST_P(Refining, NoStepFollowsTheOneThatReachesRoundingErrors) {
  // Each step gains five digits or more.
  const auto a = matrix::gram_matrix<double>(order(), 10, 1);
  const auto b = matrix::random_matrix<double>(order(), 1, 2);
  const Solved solved = solve(a, b);
  EXPECT_LE(solved.result.steps, GetParam() == Where::gpu ? 4 : 3);
  expect_fp64_accuracy(a, solved.x, b);
}

TEST_P(Refining, TheQueuedFormGivesTheSameBitsIfItHasEnoughSteps) {
  for (const auto& [condition, columns] : {std::pair(1e3, 16), std::pair(1e6, 1)}) {
    const auto a = matrix::gram_matrix<double>(order(), condition, 1);
    const auto b = matrix::random_matrix<double>(order(), columns, 2);
    const Solved solved = solve(a, b);
    const std::size_t steps = solved.result.steps;
    ASSERT_TRUE(solved.result.refined);
    expect_fp64_accuracy(a, solved.x, b);
    for (const std::size_t max_steps : {steps - 1, steps, SIZE_MAX}) {
      const Queued queued = solve_async(a, b, max_steps);
      const bool is_enough = max_steps >= steps;
      EXPECT_THAT(queued.outcome, ElementsAre(is_enough, std::min(max_steps, steps), 0));
      EXPECT_EQ(queued.x, is_enough ? solved.x : b);
    }
  }
}

TEST_P(Refining, ARepeatAllocatesNothingAndAGraphDecidesAtEachLaunch) {
  const std::size_t n = order();
  const auto easy = matrix::gram_matrix<double>(n, 1e3, 1);
  const auto hard = matrix::gram_matrix<double>(n, 1e13, 1);
  const auto sides = matrix::random_matrix<double>(n, 1, 2);
  const auto a = gpu().upload(easy.values);
  const auto b = gpu().upload(sides.values);
  const auto refined = gpu().zeros<int>(1);
  const Stream stream = gpu().create_stream();
  std::optional<Lapack<double>> lapack(gpu());
  std::size_t allocations = 0;
  for (int round = 0; round < 2; ++round) {
    b.upload(sides.values, stream);
    allocations = bench::allocation_count();
    lapack->posv_mixed_async({n}, a, b, {.refined = refined, .stream = stream});
    allocations = bench::allocation_count() - allocations;
  }
  // The emulator runs the kernels on this thread.
  if (GetParam() == Where::gpu) {
    EXPECT_EQ(allocations, 0);
  }
  const std::vector<double> x = b.download(stream);

  const Graph graph = gpu().capture([&] { lapack->posv_mixed_async({n}, a, b, {refined}); });
  lapack.reset();
  for (const bool is_easy : {true, false, true}) {
    a.upload(is_easy ? easy.values : hard.values);
    b.upload(sides.values);
    graph.launch();
    EXPECT_THAT(refined.download(), ElementsAre(is_easy));
    EXPECT_TRUE(b.download() == (is_easy ? x : sides.values));
  }
}

TEST_P(Refining, TheQueuedFormChecksItsCall) {
  const Lapack<double> lapack(gpu());
  const auto a = gpu().zeros<double>(1);
  const auto b = gpu().zeros<double>(17);
  const auto outputs = gpu().upload(std::vector{7, 7, 7});
  const View<int> first = outputs.subview(0, 1);
  const auto refusal = [&](std::size_t columns, const PosvMixedCall& call) {
    return message_of([&] {
      lapack.posv_mixed_async({1, columns}, a, b.subview(0, columns), call);
    });
  };
  EXPECT_THAT(refusal(17, {first}), HasSubstr("B has 17 columns, but the limit is 16"));
  EXPECT_THAT(refusal(1, {}), HasSubstr("refined is empty"));
  EXPECT_THAT(refusal(1, {outputs}), HasSubstr("refined has 3 elements"));
  EXPECT_THAT(refusal(1, {.refined = first, .max_steps = 0}), HasSubstr("max_steps is 0"));
  EXPECT_THAT(refusal(1, {first, outputs.subview(1, 1), first}),
              HasSubstr("failed_pivot overlaps refined"));

  const View<double> nothing;
  lapack.posv_mixed_async({0}, nothing, nothing,
                          {first, outputs.subview(1, 1), outputs.subview(2)});
  EXPECT_THAT(outputs.download(), ElementsAre(1, 0, 0));
}

}  // namespace
}  // namespace ptxrt::test
