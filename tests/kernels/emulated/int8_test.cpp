// FP64 from INT8 products, by both kernels, on an emulated H100 and on a GPU.
#include "kernels/gemm/exact_product.hpp"
#include "kernels/gemm/exact_sums.hpp"
#include "kernels/gemm/guard_search.hpp"

namespace ptxrt::test {
namespace {

class Int8Products : public WithContext,
                     public testing::WithParamInterface<std::tuple<Where, const char*>> {
 protected:
  void SetUp() override {
    if (!is_gpu()) {
      context_.emplace(Device::emulator({.arch = 90, .threads = 2, .sm_count = 4}));
      return;
    }
    open(Where::gpu);
    if (IsSkipped()) return;
    context_ = gpu();
    if (!gpu().device().has(kernel() == "int8" ? Feature::wgmma : Feature::tensor_cores))
      GTEST_SKIP() << "needs a newer GPU";
  }

  static bool is_gpu() { return std::get<Where>(GetParam()) == Where::gpu; }
  static std::string kernel() { return std::get<1>(GetParam()); }
  static MatmulOptions options() { return {.variant = {{"KERNEL", kernel()}}}; }
  [[nodiscard]] const Context& context() const { return context_.value(); }

  [[nodiscard]] ExactErrors errors(const Matrix<double>& a, const Matrix<double>& b) const {
    return exact_errors(a, b, product(context(), a, b, options()));
  }

 private:
  std::optional<Context> context_;
};

INSTANTIATE_TEST_SUITE_P(
    , Int8Products,
    testing::Combine(testing::Values(Where::emulator, Where::gpu),
                     testing::Values("int8", "int8_mma")),
    [](const auto& each) {
      return name_of({std::get<Where>(each.param), 0}) + "_" + std::get<1>(each.param);
    });

TEST_P(Int8Products, OnDenseDataAreNoLessAccurateThanAChainOfFmas) {
  using enum matrix::Distribution;
  const std::size_t k = is_gpu() ? 4099 : 250;
  for (const auto distribution : {signed_uniform, positive_uniform, gaussian}) {
    const auto a = random_matrix<double>(70, k, 1, distribution);
    const auto b = random_matrix<double>(k, 50, 2, distribution);
    const ExactErrors chain = exact_errors(a, b, product(context(), a, b, {MatmulKernel::naive}));
    const ExactErrors ours = errors(a, b);
    EXPECT_LT(ours.relative, chain.relative);
    EXPECT_LE(ours.bound_share, 1);
  }
}

/// FP64 would round the first sum, so only the residues can give this result.
TEST_P(Int8Products, AreExactWhereFp64CanHoldTheResult) {
  Matrix<double> a(1, 3);
  Matrix<double> b(3, 2);
  a.values = {0x1p40 + 1, -0x1p40, 3};
  b.values = {0x1p40 + 1, 0x1p12 - 1, 0x1p40 + 2, -0x1p12, 5, 7};
  EXPECT_THAT(product(context(), a, b, options()).values,
              ElementsAre(16, 0x1p53 - 0x1p40 + 0x1p12 + 20));
}

TEST_P(Int8Products, ASmallWorkspaceTakesPanelsAndPasses) {
  MatmulOptions limited = options();
  limited.max_workspace_bytes = 2'400'000;
  const MatmulShape shape = laid_out({260, 258, 140}, kernel() == "int8" ? 1 : 2, 3);
  const Matmul<double> planned(context(), shape, limited);
  EXPECT_LE(planned.workspace_bytes(), limited.max_workspace_bytes);
  EXPECT_TRUE(ExactProduct<double>(shape, 2, -3)
                  .on_device(
                      context(),
                      [&](const auto& a, const auto& b, const auto& c) {
                        planned(a, b, c, {2, -3});
                      },
                      1));
}

/// The probes take the even rows here, so the odd ones reach the guard of each element.
TEST_P(Int8Products, ElementsThatFailTheGuardAreRecomputed) {
  auto a = random_matrix<double>(513, 100, 1);
  auto b = random_matrix<double>(100, 141, 2);
  a(5, 10) = a(131, 11) = 0x1p70;
  b(10, 7) = b(10, 140) = 0;  // Two elements of row 5 fail, and all of row 131.
  std::fill_n(&b(11, 0), b.columns, 0);
  a(5, 0) = b(99, 7) = b(99, 6) = 0;  // Their terms do not fill K.
  a(257, 3) = NAN;
  a(259, 11) = INFINITY;
  a(261, 4) = -INFINITY;
  for (std::size_t k = 0; k < a.columns; ++k) {
    a(385, k) *= 1e-310;
    a(387, k) *= 1e300;
    a(389, k) = 0;
  }
  const Matrix<double> c = product(context(), a, b, options());
  EXPECT_LE(exact_errors(a, b, c).bound_share, 1);

  // C's old value must count once, whichever kernel stores the element.
  const auto sum = context().upload(c.values);
  Matmul<double>(context(), {a.rows, b.columns, a.columns}, options())(
      context().upload(a.values), context().upload(b.values), sum, {.alpha = 2, .beta = 2});
  Matrix<double> quadrupled = c;
  for (double& value : quadrupled.values) value *= 4;
  EXPECT_THAT(sum.download(),
              testing::Pointwise(testing::NanSensitiveDoubleEq(), quadrupled.values));
}

TEST_P(Int8Products, HillClimbingFindsNoElementBeyondTheBound) {
  double worst = 0;
  for (const std::size_t k :
       is_gpu() ? std::vector<std::size_t>{16, 100, 257, 1000} : std::vector<std::size_t>{40}) {
    const MatmulShape shape{24, 40, k};
    const Matmul<double> planned(context(), shape, options());
    const auto result = context().allocate<double>(shape.m * shape.n);
    const auto share = [&](const Matrix<double>& a, const Matrix<double>& b) {
      planned(context().upload(a.values), context().upload(b.values), result);
      Matrix<double> c(shape.m, shape.n);
      result.download(c.values);
      return exact_errors(a, b, c).bound_share;
    };
    worst = std::max(
        worst, Search<double>(static_cast<unsigned>(k)).climb(shape, is_gpu() ? 400 : 6, share));
    ASSERT_LE(worst, 1) << "k = " << k;
  }
  RecordProperty("worst_share", std::to_string(worst));
  EXPECT_GT(worst, is_gpu() ? 0.15 : 0) << "the search has become too weak to come near the bound";
}

using Int8OnGpu = OnGpu;

TEST_F(Int8OnGpu, AnyKIsTakenInPasses) {
  if (!gpu().device().has(Feature::tensor_cores)) GTEST_SKIP() << "needs a newer GPU";
  const MatmulShape shape{20, 30, 140'001};
  const Blas blas(gpu(), {.kernel = MatmulKernel::int8});
  EXPECT_TRUE(ExactProduct<double>(shape).on_device(
      gpu(), [&](const auto& a, const auto& b, const auto& c) { blas.matmul(shape, a, b, c); }));
}

}  // namespace
}  // namespace ptxrt::test
