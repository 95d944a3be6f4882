// Every version gives the right factor, or the right failure.
#include "factors.hpp"
#include "matrix/lapack.hpp"
#include "matrix/positive_definite.hpp"
#include "matrix/residual.hpp"

namespace ptxrt::test {
namespace {

class Factorising : public OnBothDevices {
 protected:
  /// Ragged, and on a GPU large enough for several bands of the smallest height.
  static std::size_t large(const CholeskyOptions& options) {
    if (options.kernel != CholeskyKernel::automatic) return GetParam() == Where::gpu ? 333 : 21;
    return GetParam() == Where::gpu ? 1701 : 137;
  }
};
PTXRT_ON_BOTH_DEVICES(Factorising);

TEST_P(Factorising, IsExactOnIntegersAtAnySizeAndPitch) {
  for_both_types([&]<class T>(T) {
    for (const auto& options : every_version<T>(gpu())) {
      std::vector<std::size_t> sizes{1, 7, large(options)};
      if (options.kernel == CholeskyKernel::automatic) sizes.push_back(64);
      if (options.variant.includes({{"BAND", 256}})) sizes.push_back(2048);
      if (GetParam() == Where::gpu) sizes.insert(sizes.end(), {63, 65, 128, 200});
      for (const std::size_t n : sizes) {
        const ExactFactor<T> exact(n);
        for (const std::size_t gap : {0, 3}) {
          const auto [result, u] = factored(gpu(), exact.a, options, gap);
          EXPECT_TRUE(same(u.values, exact.u))
              << label(options) << ", n = " << n << ", gap " << gap;
          EXPECT_EQ(result.failed_pivot, std::nullopt);
          const std::size_t doublings = n / 3 * 3 + n % 3 / 2;
          EXPECT_NEAR(result.log_determinant, std::log(4) * static_cast<double>(doublings), 1e-9);
        }
      }
    }
  });
}

// Short enough for compute-sanitizer's racecheck, with an update between two bands.
TEST_P(Factorising, TakesARaggedShapeAndSolvesWithIt) {
  for_both_types([&]<class T>(T) {
    for (const auto& options : every_version<T>(gpu())) {
      const bool banded = options.variant.includes({{"BAND", 256}});
      const ExactFactor<T> exact(banded ? 1300 : 70);
      const auto x = small_integers<T>(exact.a.rows, 3);
      const auto a = gpu().upload(exact.a.values);
      const auto b = gpu().upload(exact.times(x).values);
      const Cholesky<T> factor(gpu(), {exact.a.rows}, options);
      factor(a);
      factor.solve(a, b, {2, 3});
      factor.solve(a, b.subview(2), {1, 3});
      EXPECT_TRUE(same(b.download(), x)) << label(options);
    }
  });
}

TEST_P(Factorising, GivesTheTextbooksExampleExactly) {
  for_both_types([&]<class T>(T) {
    for (const auto& options : every_version<T>(gpu())) {
      std::array<T, 9> a{4, 12, -16, 12, 37, -43, -16, -43, 98};
      EXPECT_NEAR(cholesky(gpu(), {3}, a, options).log_determinant, std::log(36), 1e-14);
      EXPECT_THAT(a, ElementsAre(2, 6, -8, 0, 1, 5, 0, 0, 3)) << label(options);
    }
  });
}

TEST_P(Factorising, NamesTheFirstPivotThatFailsAndKeepsTheSquareBeforeIt) {
  for_both_types([&]<class T>(T) {
    for (const auto& options : every_version<T>(gpu())) {
      const std::size_t n = large(options);
      const ExactFactor<T> exact(n);
      const auto expect_failure = [&](std::size_t i, std::size_t j, T value) {
        Matrix<T> a = exact.a;
        a(i, j) = value;
        a(n - 1, n - 1) = -1;
        const auto [result, u] = factored(gpu(), a, options);
        EXPECT_EQ(result.failed_pivot, j + 1) << label(options) << " with " << value;
        EXPECT_TRUE(std::isnan(result.log_determinant));
        for (std::size_t row = 0; row < j; row += 7)
          ASSERT_TRUE(std::equal(&u(row, 0), &u(row, j), &exact.u(row, 0))) << label(options);
      };
      const std::size_t k = n * 2 / 3;
      expect_failure(k, k, exact.a(k, k) - exact.u(k, k) * exact.u(k, k));
      expect_failure(2, k, NAN);
      if (GetParam() == Where::emulator) continue;
      expect_failure(0, 0, 0);
      expect_failure(n - 1, n - 1, -1);
      expect_failure(k, k, INFINITY);
      expect_failure(k, k, NAN);
      expect_failure(1, k, -INFINITY);
      expect_failure(1, k, 1e6);  // overflows FP16 once it is scaled
    }
  });
}

TEST_P(Factorising, FailsWhereLapackDoesOnSingularMatrices) {
  for_both_types([&]<class T>(T) {
    const Cholesky<T> factor(gpu(), {2});
    const auto memory = gpu().allocate<T>(4);
    for (int root = 1; root <= 40; ++root) {
      Matrix<T> a(2, 2);
      a.values = {static_cast<T>(root * root), static_cast<T>(root), static_cast<T>(root), 1};
      memory.upload(a.values);
      factor(memory);
      EXPECT_EQ(factor.result(memory).failed_pivot, factor_by_lapack(a)) << root;
    }
  });
}

TEST_P(Factorising, TakesDiagonalsFromSubnormalToNearlyInfinite) {
  for_both_types([&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    for (const auto& options : every_version<T>(gpu())) {
      const std::size_t n = large(options);
      const double diagonal = 2 * std::sqrt(n);
      const double large = std::sqrt(Limits::max() / 1.5 / diagonal);
      const double small = std::sqrt(Limits::min()) / std::sqrt(64 * diagonal);
      for (const bool falling : {true, false}) {
        const auto a = matrix::graded(matrix::random_positive_definite<T>(n, 1),
                                      falling ? large : small, falling ? small : large);
        const auto [result, u] = factored(gpu(), a, options);
        EXPECT_EQ(result.failed_pivot, std::nullopt) << label(options);
        EXPECT_LE(factor_error_ratio(a, u), 1) << label(options);
      }
    }
  });
}

using FactorisingOnGpu = OnGpu;

TEST_F(FactorisingOnGpu, IsExactWithManyBandsOfEveryHeight) {
  for_both_types([&]<class T>(T) {
    const ExactFactor<T> exact(7300);
    for (const Variant& variant : Cholesky<T>(gpu(), {1}).variants()) {
      if (variant["BAND"] == 0 && variant.text("KERNEL") == "blocked_split") continue;
      const auto a = gpu().upload(exact.a.values);
      EXPECT_FALSE(cholesky(gpu(), {exact.a.rows}, a, {.variant = variant}).failed_pivot);
      EXPECT_TRUE(same(a.download(), exact.u)) << variant;
    }
  });
}

TEST_F(FactorisingOnGpu, RepeatsItselfToTheBitWhileAnotherRunsBeside) {
  for_both_types([&]<class T>(T) {
    const auto a = gpu().upload(matrix::random_positive_definite<T>(3000, 1).values);
    const CholeskyOptions options{
        .variant = {{"BAND", gpu().device().has(Feature::wgmma) ? 256 : 0}}};
    const std::array factors{Cholesky<T>(gpu(), {3000}, options),
                             Cholesky<T>(gpu(), {3000}, options)};
    const std::array streams{gpu().create_stream(), gpu().create_stream()};
    const std::array copies{gpu().template allocate<T>(a.size()),
                            gpu().template allocate<T>(a.size())};
    Matrix<T> first(3000, 3000);
    for (int round = 0; round < 5; ++round) {
      for (std::size_t i = 0; i < 2; ++i) {
        copies.at(i).copy_from(a, streams.at(i));
        factors.at(i)(copies.at(i), streams.at(i));
      }
      if (round == 0) copies[0].download(first.values);
      for (const auto& copy : copies) ASSERT_TRUE(same(copy.download(), first));
    }
  });
}

}  // namespace
}  // namespace ptxrt::test
