// A seeded search for data on which the FP16 split's guard lets an element exceed its bound.
#include <cmath>
#include <random>

#include "kernels/gemm/products.hpp"

namespace ptxrt::test {
namespace {

/// A family of operands. Each value is a mantissa times a power of two, whose exponent has a part
/// for its row, a part for its k, and a random part. A few values are spikes far above the others.
struct Recipe {
  double row_spread;
  double inner_spread;  ///< B's exponents along k are the negatives of A's.
  double random_spread;
  double spike_height;
  double spike_share;
  double zero_share;
  double offset;
  double sign_share;
  double worst_mantissa_share;

  static constexpr std::array genes{
      &Recipe::row_spread,   &Recipe::inner_spread, &Recipe::random_spread,
      &Recipe::spike_height, &Recipe::spike_share,  &Recipe::zero_share,
      &Recipe::offset,       &Recipe::sign_share,   &Recipe::worst_mantissa_share};
};

class Search {
 public:
  explicit Search(unsigned seed) : engine_(seed) {}

  /// Each gene is in [0, 1). Small values, which switch a feature off, are common.
  Recipe mutated(Recipe recipe, double share) {
    for (const auto gene : Recipe::genes) {
      if (draw() < share) recipe.*gene = draw() < 0.4 ? 0 : draw();
    }
    return recipe;
  }

  /// Spikes meet zeros in the other operand, so that they set scales without taking part.
  std::pair<Matrix<float>, Matrix<float>> operands(const Recipe& recipe, const MatmulShape& shape) {
    Matrix<float> a(shape.m, shape.k);
    Matrix<float> b(shape.k, shape.n);
    const auto a_rows = exponents(shape.m, 30 * recipe.row_spread);
    const auto b_columns = exponents(shape.n, 30 * recipe.row_spread);
    const auto inner = exponents(shape.k, 25 * recipe.inner_spread);
    for (std::size_t k = 0; k < shape.k; ++k) {
      const double role = draw() / (recipe.spike_share / 8);
      const double spike = 14 + 30 * recipe.spike_height;
      for (std::size_t i = 0; i < shape.m; ++i) {
        a(i, k) = role >= 1 && role < 2
                      ? 0
                      : value(recipe,
                              a_rows[i] + inner[k] + (role < 1 ? spike : 0) - 110 * recipe.offset);
      }
      for (std::size_t j = 0; j < shape.n; ++j)
        b(k, j) = role < 1 ? 0 : value(recipe, b_columns[j] - inner[k] + (role < 2 ? spike : 0));
    }
    return {a, b};
  }

 private:
  double draw() { return std::ldexp(static_cast<double>(engine_()), -32); }

  std::vector<double> exponents(std::size_t count, double spread) {
    std::vector<double> drawn(count);
    for (double& exponent : drawn) exponent = spread * (draw() - 0.5);
    return drawn;
  }

  /// The worst mantissas are just under a rounding boundary, so that all errors have one sign.
  float value(const Recipe& recipe, double exponent) {
    if (draw() < std::sqrt(recipe.zero_share)) return 0;
    const double mantissa = draw() < 2 * recipe.worst_mantissa_share
                                ? 1 + std::ldexp(0.999, -11 - static_cast<int>(10 * draw()))
                                : 1 + draw();
    const double sign = draw() < recipe.sign_share / 2 ? -1 : 1;
    return static_cast<float>(
        sign *
        std::ldexp(mantissa, static_cast<int>(exponent - 40 * recipe.random_spread * draw())));
  }

  std::mt19937 engine_;
};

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
                         testing::Values("KERNEL=split COLUMNS=256", "KERNEL=fused",
                                         "KERNEL=split_mma", "KERNEL=resident STREAM=a",
                                         "KERNEL=resident STREAM=b"));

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
    Search search(static_cast<unsigned>(k));
    Recipe best{};
    double best_share = 0;
    for (int step = 0; step < 300; ++step) {
      const Recipe recipe = search.mutated(best, step < 150 ? 1 : 0.2);
      const auto [a, b] = search.operands(recipe, shape);
      Matrix<float> c(shape.m, shape.n);
      const auto result = gpu().allocate<float>(c.values.size());
      blas.matmul(shape, gpu().upload(a.values), gpu().upload(b.values), result);
      result.download(c.values);
      const double share = bound_share(a, b, c);
      ASSERT_LE(share, 1) << "k = " << k << ", step " << step;
      if (share > best_share) std::tie(best, best_share) = std::tie(recipe, share);
    }
    worst = std::max(worst, best_share);
  }
  RecordProperty("worst_share", std::to_string(worst));
  EXPECT_GT(worst, 0.1) << "the search has become too weak to come near the bound";
}

}  // namespace
}  // namespace ptxrt::test
