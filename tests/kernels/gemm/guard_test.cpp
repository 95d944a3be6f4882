// The guard of the FP16 split, under the search of guard_search.hpp.
#include "kernels/gemm/guard_search.hpp"

namespace ptxrt::test {
namespace {

/// The largest error of an element, as a fraction of (k + 16) u |A||B| plus underflow.
double bound_share(Matrix<float> a, Matrix<float> b, const Matrix<float>& c) {
  const auto exact = reference_product(a, b);
  for (auto* operand : {&a, &b}) {
    for (float& value : operand->values) value = std::abs(value);
  }
  const auto magnitudes = reference_product(a, b);
  double worst = 0;
  for (std::size_t i = 0; i < c.values.size(); ++i) {
    const double bound =
        static_cast<double>(a.columns + 16) * (0x1p-24 * magnitudes.values[i] + 0x1p-149);
    const double share = std::abs(c.values[i] - exact.values[i]) / bound;
    worst = std::isnan(share) ? INFINITY : std::max(worst, share);
  }
  return worst;
}

class GuardOnGpu : public OnGpu, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(Kernels, GuardOnGpu,
                         testing::Values("KERNEL=split COLUMNS=256", "KERNEL=overlapped",
                                         "KERNEL=fused", "KERNEL=split_mma",
                                         "KERNEL=resident STREAM=a", "KERNEL=resident STREAM=b",
                                         "KERNEL=streamed STREAM=a", "KERNEL=streamed STREAM=b"));

TEST_P(GuardOnGpu, HillClimbingFindsNoElementBeyondTheBound) {
  const bool is_hopper = gpu().device().has(Feature::wgmma);
  const Variant variant = Variant::parse(GetParam());
  if (!is_hopper &&
      (variant.text("KERNEL") != "split_mma" || !gpu().device().has(Feature::tensor_cores)))
    GTEST_SKIP() << "needs a newer GPU";
  const Blas blas(gpu(), {.variant = variant});
  double worst = 0;
  for (const std::size_t k : {is_hopper ? 64 : 256, is_hopper ? 112 : 257, 256, 1000}) {
    const MatmulShape shape{24, 40, k, false, false};
    const auto share = [&](const Matrix<float>& a, const Matrix<float>& b) {
      Matrix<float> c(shape.m, shape.n);
      const auto result = gpu().allocate<float>(c.values.size());
      blas.matmul(shape, gpu().upload(a.values), gpu().upload(b.values), result);
      result.download(c.values);
      return bound_share(a, b, c);
    };
    worst = std::max(worst, Search<float>(static_cast<unsigned>(k)).climb(shape, 300, share));
    ASSERT_LE(worst, 1) << "k = " << k;
  }
  RecordProperty("worst_share", std::to_string(worst));
  EXPECT_GT(worst, 0.1) << "the search has become too weak to come near the bound";
}

}  // namespace
}  // namespace ptxrt::test
