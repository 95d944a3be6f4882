#include "factors.hpp"
#include "matrix/positive_definite.hpp"
#include "matrix/residual.hpp"
#include "matrix/verify.hpp"

namespace ptxrt::test {
namespace {

using Solving = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Solving);

TEST_P(Solving, IsExactOnIntegersForAnyNumberOfSides) {
  std::vector<std::pair<std::size_t, std::size_t>> shapes{{1, 1}, {1, 2}, {135, 1}, {66, 67}};
  if (GetParam() == Where::gpu) shapes.insert(shapes.end(), {{1024, 256}, {3001, 1}, {70, 66000}});
  for_both_types([&]<class T>(T) {
    for (const auto& [n, columns] : shapes) {
      const ExactFactor<T> exact(n);
      const auto x = small_integers<T>(n, columns);
      for (const std::size_t gap : {0, 1}) {
        const Guarded<T> u(gpu(), exact.u, gap);
        const Guarded<T> b(gpu(), exact.times(x), gap);
        Cholesky<T>(gpu(), {n, u.pitch()}).solve(u.view(), b.view(), {columns, b.pitch()});
        EXPECT_TRUE(same(b.download().values, x)) << n << " x " << columns << ", gap " << gap;
        EXPECT_TRUE(same(u.download().values, exact.u));
      }
    }
  });
}

TEST_P(Solving, GivesNanAfterAFailureOfAnyKernel) {
  for (const auto kernel :
       {CholeskyKernel::blocked, CholeskyKernel::per_column, CholeskyKernel::single_block}) {
    const Cholesky<float> factor(gpu(), {2}, {.kernel = kernel});
    EXPECT_EQ(factor.kernel(), kernel);
    for (const float pivot : {0.0F, -1.0F, HUGE_VALF}) {
      const auto u = gpu().upload(std::vector<float>{4, 0, 0, pivot});
      const auto x = gpu().upload(std::vector<float>{1, 1});
      factor(u);
      factor.solve(u, x);
      EXPECT_EQ(factor.result(u).failed_pivot, 2);
      EXPECT_THAT(x.download(), testing::Each(testing::IsNan())) << to_string(kernel) << pivot;
    }
  }
}

TEST_P(Solving, IsBackwardStableOnAnIllConditionedMatrix) {
  const std::size_t n = GetParam() == Where::gpu ? 1500 : 100;
  for_both_types([&]<class T>(T) {
    const auto a = matrix::gram_matrix<T>(n, sizeof(T) == 4 ? 1e6 : 1e14, 1);
    const auto b = matrix::converted<T>(reference_product(a, matrix::random_matrix<T>(n, 3, 2)));
    const auto u = gpu().upload(a.values);
    const auto sides = gpu().upload(b.values);
    const Cholesky<T> factor(gpu(), {n});
    factor(u);
    factor.solve(u, sides, {2, 3});
    factor.solve(u, sides.subview(2), {1, 3});
    Matrix<T> x(n, 3);
    sides.download(x.values);
    EXPECT_LE(solution_error_ratio(a, x, b), 0.1);
  });
}

}  // namespace
}  // namespace ptxrt::test
