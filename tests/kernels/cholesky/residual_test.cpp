// The residuals of the blocked factorisation and of the inverse, beside LAPACK's and cuSOLVER's.
#include "matrix/residual.hpp"
#include "factors.hpp"
#include "matrix/lapack.hpp"
#include "matrix/positive_definite.hpp"
#include "matrix/symmetry.hpp"
#include "peers.hpp"
#include "ptxrt/kernels/lapack.hpp"

namespace ptxrt::test {
namespace {

using matrix::factor_residual;

using ResidualOnEmulator = OnEmulator;

TEST_F(ResidualOnEmulator, IsWithinTwiceLapacks) {
  for_both_types([&]<class T>(T) {
    for (const auto& kind : matrix::trial_kinds<T>()) {
      const Matrix<T> a = kind.make(131, {});
      Matrix<T> theirs = a;
      ASSERT_FALSE(factor_by_lapack(theirs)) << kind.name;
      EXPECT_LE(factor_residual(a, factored(gpu(), a, {}).u), 2 * factor_residual(a, theirs))
          << kind.name;
    }
  });
}

class ResidualOnGpu : public OnGpu, public testing::WithParamInterface<std::size_t> {};
INSTANTIATE_TEST_SUITE_P(, ResidualOnGpu, testing::Values(33, 100, 129, 200, 511, 1027, 2100),
                         testing::PrintToStringParamName());

TEST_P(ResidualOnGpu, IsWithinTwiceCusolvers) {
  if (!bench::has_cusolver()) GTEST_SKIP() << "cuSOLVER is not installed";
  const std::size_t n = GetParam();
  const bench::Current current(gpu());
  for_both_types([&]<class T>(T) {
    const bench::Cusolver<T> cusolver(gpu(), n);
    const auto memory = gpu().template allocate<T>(n * n);
    std::vector<Cholesky<T>> ours;
    for (const Variant& variant : Cholesky<T>(gpu(), {n}).variants()) {
      if (variant["BAND"] == 0 || variant["BAND"] == 256)
        ours.emplace_back(gpu(), CholeskyShape{n}, CholeskyOptions{.variant = variant});
    }
    for (const auto& kind : matrix::trial_kinds<T>()) {
      const Matrix<T> a = kind.make(n, {});
      const auto residual = [&](const auto& factor) {
        Matrix<T> u(n, n);
        memory.upload(a.values);
        factor(memory);
        memory.download(u.values);
        return factor_residual(a, u);
      };
      const double theirs = residual([&](const View<T>& in) { cusolver.factor(in.data()); });
      ASSERT_TRUE(cusolver.succeeded()) << kind.name;
      for (const Cholesky<T>& factor : ours)
        EXPECT_LE(residual(factor), 2 * theirs)
            << kind.name << ", " << factor.selection().variant();
    }
  });
}

using InverseOnGpu = OnGpu;

// A smooth kernel's inverse is nearly diagonal, so it shows any bias in the diagonal's sums.
TEST_F(InverseOnGpu, OfAGaussianKernelIsWithinTwiceCusolversResidual) {
  if (!bench::has_cusolver()) GTEST_SKIP() << "cuSOLVER is not installed";
  constexpr std::size_t n = 2047;
  const bench::Current current(gpu());
  const Lapack<float> lapack(gpu());
  const bench::Cusolver<float> cusolver(gpu(), n);
  const auto kinds = matrix::trial_kinds<float>();
  const auto a =
      std::ranges::find(kinds, "wide-gaussian", &matrix::TrialKind<float>::name)->make(n, {});
  const auto residual = [&](const auto& invert) {
    const auto memory = gpu().upload(a.values);
    lapack.potrf({n}, memory);
    invert(memory);
    Matrix<float> inverse(n, n);
    memory.download(inverse.values);
    mirror(inverse, matrix::Triangle::upper);
    return matrix::product_residual<float>(a, inverse, nullptr);
  };
  EXPECT_LE(residual([&](const View<float>& u) { lapack.potri({n}, u); }),
            2 * residual([&](const View<float>& u) { cusolver.invert(u.data()); }));
}

}  // namespace
}  // namespace ptxrt::test
