// The kernels that compute FP32 products from parts, on data that tries their guards.
#include <cmath>

#include "kernels/gemm/products.hpp"

namespace ptxrt::test {
namespace {

using matrix::Distribution;

/// The share of `ours` that lies in runs of 16 whose bits are all those of `theirs`.
double identical_share(std::span<const float> ours, std::span<const float> theirs) {
  double same = 0;
  for (std::size_t i = 0; i + 16 <= ours.size(); i += 16) {
    if (std::ranges::equal(std::as_bytes(ours.subspan(i, 16)),
                           std::as_bytes(theirs.subspan(i, 16))))
      same += 16;
  }
  return same / static_cast<double>(ours.size());
}

TEST(IdenticalShare, CountsWholeRunsBitForBit) {
  const auto ours = random_matrix<float>(4, 16, 1).values;
  auto theirs = ours;
  EXPECT_EQ(identical_share(ours, theirs), 1);
  theirs[20] = std::nextafter(theirs[20], 2.0F);
  EXPECT_EQ(identical_share(ours, theirs), 0.75);
}

class SplitOnGpu : public OnGpu, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    OnGpu::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (!gpu().device().has(is("mma") || is("split_mma") ? Feature::tensor_cores : Feature::wgmma))
      GTEST_SKIP() << "needs a newer GPU";
  }

  static bool is(std::string_view kernel) { return split().variant.text("KERNEL") == kernel; }

  // Without a workspace K is not shared out, so a fallback gives the very bits of `plain`.
  static MatmulOptions plain() { return {.kernel = MatmulKernel::fma, .max_workspace_bytes = 0}; }
  static MatmulOptions split() {
    MatmulOptions options{.variant = Variant::parse(GetParam())};
    if (options.variant.text("KERNEL") == "mma") options.max_workspace_bytes = 0;
    return options;
  }

  /// A K that the kernel takes in one piece, where it cannot share out a long one.
  static std::size_t depth(std::size_t wanted) {
    return std::min<std::size_t>(wanted, is("resident")                       ? 256
                                         : is("overlapped") || is("streamed") ? 32768
                                                                              : wanted);
  }

  [[nodiscard]] double error(const Matrix<float>& a, const Matrix<float>& b,
                             const MatmulOptions& options) const {
    return matrix::relative_error<float>(product(gpu(), a, b, options).values,
                                         reference_product(a, b).values);
  }

  /// The share of C that was computed again on the FMA units.
  [[nodiscard]] double repaired(const Matrix<float>& a, const Matrix<float>& b) const {
    return identical_share(product(gpu(), a, b, split()).values,
                           product(gpu(), a, b, plain()).values);
  }
};

INSTANTIATE_TEST_SUITE_P(Kernels, SplitOnGpu,
                         testing::Values("KERNEL=split COLUMNS=128", "KERNEL=split COLUMNS=256",
                                         "KERNEL=overlapped", "KERNEL=fused", "KERNEL=split_mma",
                                         "KERNEL=resident STREAM=a", "KERNEL=resident STREAM=b",
                                         "KERNEL=streamed STREAM=a", "KERNEL=streamed STREAM=b",
                                         "KERNEL=mma ROWS=64 COLUMNS=64"));

template <class Factor>
Matrix<float> scaled(Matrix<float> matrix, Factor factor) {
  for (std::size_t i = 0; i < matrix.values.size(); ++i) {
    matrix.values[i] =
        static_cast<float>(matrix.values[i] * factor(i / matrix.columns, i % matrix.columns));
  }
  return matrix;
}

/// From 1e-30 to 1e30.
double wild(std::size_t i) { return std::pow(10.0, static_cast<double>(i * 37 % 61) - 30); }

TEST_P(SplitOnGpu, IsRightAtRaggedShapes) {
  for (const MatmulShape& shape : std::vector<MatmulShape>{{1, 1, 1},
                                                           {3, 5, 0},
                                                           {128, 128, 64},
                                                           {129, 127, 65},
                                                           {300, 513, depth(1000)},
                                                           {64, 64, depth(9001)},
                                                           {17, 9, depth(4096)},
                                                           {9, 17, 4097},
                                                           {2040, 3901, 321}}) {
    expect_right<float>(gpu(), shape, split());
  }
}

TEST_P(SplitOnGpu, IsRightWhereRoundingIsBiased) {
  for (const std::size_t k : {depth(448), depth(9001), depth(262144)}) {
    for (const auto& [a, b] : biased_operands({20, 24, k})) expect_right(gpu(), a, b, split());
  }
}

TEST_P(SplitOnGpu, IsMoreAccurateThanAChainOfFmas) {
  for (const auto data : {Distribution::signed_uniform, Distribution::positive_uniform}) {
    for (const std::size_t k : {depth(256), depth(4096)}) {
      const auto a = random_matrix<float>(256, k, 1, data);
      const auto b = random_matrix<float>(k, 256, 2, data);
      EXPECT_LT(error(a, b, split()), error(a, b, plain())) << k;
    }
  }
}

TEST_P(SplitOnGpu, IsExactForIntegersUpTo2048) {
  // |A||B| is at most 2048^2 + 699 x 2048 x 8, just under 2^24.
  const auto whole = [](Matrix<float> matrix, float most) {
    for (float& value : matrix.values) value = std::round(value * most);
    return matrix;
  };
  for (const auto data : {Distribution::signed_uniform, Distribution::positive_uniform}) {
    const auto a = whole(random_matrix<float>(200, depth(700), 1, data), 2048);
    auto b = whole(random_matrix<float>(depth(700), 150, 2, data), 8);
    for (std::size_t j = 0; j < b.columns; ++j) b(j, j) = static_cast<float>(2048 - j);
    EXPECT_EQ(matrix::converted<double>(product(gpu(), a, b, split())), reference_product(a, b));
  }
}

TEST_P(SplitOnGpu, CarriesRowsAndColumnsOfAnyScale) {
  const auto a = random_matrix<float>(200, 300, 1);
  const auto b = random_matrix<float>(300, 200, 2);
  const auto rows = scaled(a, [](auto i, auto) { return wild(i); });
  const auto columns = scaled(b, [](auto, auto j) { return wild(j); });
  expect_right(gpu(), rows, b, split());
  expect_right(gpu(), a, columns, split());
  if (!is("mma")) {
    EXPECT_EQ(repaired(rows, b), 0);
  }

  // Products that overflow, underflow, and are ordinary although their factors are extreme.
  // Without scaling, the sign of an overflow is that of the partial sum which gets there first.
  if (is("mma")) {
    const auto bits = [&](const MatmulOptions& options) {
      return gpu()
          .upload(product(gpu(), rows, columns, options).values)
          .template as<unsigned>()
          .download();
    };
    EXPECT_TRUE(bits(split()) == bits(plain()));
  } else {
    // An element whose |A||B| overflows may come out as Inf or NaN, as from a chain of FMAs.
    const auto magnitudes = [](Matrix<float> matrix) {
      for (float& value : matrix.values) value = std::abs(value);
      return matrix;
    };
    const auto sizes = reference_product(magnitudes(rows), magnitudes(columns));
    const auto exact = reference_product(rows, columns);
    auto c = product(gpu(), rows, columns, split());
    for (std::size_t i = 0; i < c.values.size(); ++i) {
      if (!std::isfinite(c.values[i]) && sizes.values[i] > std::numeric_limits<float>::max())
        c.values[i] = static_cast<float>(exact.values[i]);
    }
    EXPECT_TRUE(is_right(rows, columns, c, matrix::Arithmetic::tensor_cores));
  }
  expect_right(gpu(), scaled(a, [](auto...) { return 3e38; }),
               scaled(b, [](auto...) { return 1e-41; }), split());
}

TEST_P(SplitOnGpu, FallsBackForRangesThatItCannotCarry) {
  auto a = random_matrix<float>(200, 300, 1);
  auto b = random_matrix<float>(300, 200, 2);
  for (const double strength : {1.0, 0.2, 0.12, 0.06}) {
    expect_right(gpu(), scaled(a, [&](auto, auto k) { return std::pow(wild(k), strength); }),
                 scaled(b, [&](auto k, auto) { return std::pow(wild(k), -strength); }), split());
  }
  // One huge entry that meets a zero leaves only the faint ones.
  for (const float huge : {1e3F, 1e5F, 1e7F, 1e30F}) {
    a(5, 7) = huge;
    b(7, 150) = 0;
    expect_right(gpu(), a, b, split());
  }
  EXPECT_LT(repaired(a, b), 0.1);
}

// This also shows that repaired() sees repairs; the other tests only bound it from above.
TEST_P(SplitOnGpu, RepairsEverythingIfEveryRowTripsTheGuard) {
  // With one chunk of K there is no split-K, which would change the bits.
  auto a = random_matrix<float>(200, 64, 1);
  auto b = random_matrix<float>(64, 208, 2);
  for (std::size_t i = 0; i < a.rows; ++i) {
    a(i, 7) = 1e30F;   // makes the rest of the row underflow in FP16
    a(i, 8) = 1e-35F;  // too small for two TF32 parts
  }
  for (std::size_t j = 0; j < b.columns; ++j) b(7, j) = 0;
  expect_right(gpu(), a, b, split());
  EXPECT_EQ(repaired(a, b), 1);
}

TEST_P(SplitOnGpu, PutsInfAndNanWhereIeeeDoesAndRepairsOnlyNearThem) {
  auto a = random_matrix<float>(384, 300, 1);
  auto b = random_matrix<float>(300, 384, 2);
  a(130, 299) = -std::numeric_limits<float>::infinity();
  b(299, 3) = 0;
  b(0, 383) = std::numeric_limits<float>::quiet_NaN();
  expect_right(gpu(), a, b, split());
  // The row and the column cross 8 of the 18 half tiles. With split-K only one slice is repaired.
  EXPECT_LE(repaired(a, b), 0.4);
}

// On an H100 each block has several tiles, and repairs some of them after it has finished all.
TEST_P(SplitOnGpu, RepairsWhereABlockHasManyTiles) {
  auto a = random_matrix<float>(2300, 128, 1);
  auto b = random_matrix<float>(128, 4200, 2);
  for (const std::size_t row : {0, 1100, 2299}) a(row, 5) = INFINITY;
  b(100, 4199) = NAN;
  expect_right(gpu(), a, b, split());
}

// The blocks soon quit the tensor cores. C's old values must survive until the fallback reads them.
TEST_P(SplitOnGpu, IsRightWhereEveryJobFails) {
  const MatmulShape shape{2300, 8200, 130};
  const auto a = scaled(random_matrix<float>(shape.m, shape.k, 1),
                        [](auto, auto k) { return std::sqrt(wild(k)); });
  const auto b = scaled(random_matrix<float>(shape.k, shape.n, 2),
                        [](auto k, auto) { return 1 / std::sqrt(wild(k)); });
  const auto once = product(gpu(), a, b, split());
  EXPECT_TRUE(is_right(a, b, once, matrix::Arithmetic::tensor_cores));
  const auto c = gpu().upload(once.values);
  Matmul<float>(gpu(), shape, split())(gpu().upload(a.values), gpu().upload(b.values), c,
                                       {.beta = 1});
  EXPECT_TRUE(c.download() == scaled(once, [](auto...) { return 2.0; }).values);
}

TEST_P(SplitOnGpu, TheBitsDoNotDependOnAddresses) {
  const MatmulShape shape{384, 640, 256};
  const auto a = scaled(random_matrix<float>(shape.m, shape.k, 1),
                        [](auto i, auto k) { return i < 128 ? 1 : std::pow(wild(k), 0.1); });
  const auto b = random_matrix<float>(shape.k, shape.n, 2);
  const auto at = [&](std::size_t offset) {
    const auto place = [&](const std::vector<float>& values) {
      View<float> view = gpu().allocate<float>(values.size() + offset).subview(offset);
      view.upload(values);
      return view;
    };
    const auto c = place(std::vector<float>(shape.m * shape.n));
    matmul(gpu(), shape, place(a.values), place(b.values), c, split());
    return c.download();
  };
  EXPECT_TRUE(at(0) == at(1));
}

TEST_P(SplitOnGpu, FindsFaintValuesInAnyChunk) {
  for (const std::size_t k : {depth(4096), depth(4200)}) {
    auto a = random_matrix<float>(20, k, 1);
    auto b = random_matrix<float>(k, 20, 2);
    a(5, k - 1) = b(0, 13) = 1e30F;
    a(2, 0) = b(k - 1, 7) = 0;
    expect_right(gpu(), a, b, split());
  }
}

TEST_P(SplitOnGpu, OrdinaryDataDoesNotTripTheGuard) {
  for (const auto data : {Distribution::gaussian, Distribution::half_zero}) {
    EXPECT_EQ(repaired(random_matrix<float>(1024, depth(2049), 1, data),
                       random_matrix<float>(depth(2049), 1024, 2, data)),
              0);
  }
}

TEST_P(SplitOnGpu, ASmallWorkspaceIsHonoured) {
  for (const std::size_t cap : {400000, 140000}) {
    MatmulOptions options = split();
    options.max_workspace_bytes = cap;
    const MatmulShape shape{300, 700, 400};
    if (is("overlapped") || is("streamed")) {  // These pack an operand whole, or not at all.
      EXPECT_THROW(Matmul<float>(gpu(), shape, options), Error);
      continue;
    }
    EXPECT_LE(Matmul<float>(gpu(), shape, options).workspace_bytes(), cap);
    expect_right<float>(gpu(), shape, options);
  }
}

TEST_P(SplitOnGpu, RepeatsBitForBitAndForgetsTheLastRun) {
  const MatmulShape shape{700, 900, depth(1100)};
  const Matmul<float> plan(gpu(), shape, split());
  const auto values = random_matrix<float>(shape.m, shape.k, 1).values;
  const auto a = gpu().upload(values);
  const auto b = gpu().upload(random_matrix<float>(shape.k, shape.n, 2).values);
  const auto c = gpu().allocate<float>(shape.m * shape.n);
  plan(a, b, c);
  const auto first = c.download();
  a.fill(std::numeric_limits<float>::infinity());
  plan(a, b, c);
  a.upload(values);
  plan(a, b, c);
  EXPECT_EQ(c.download(), first);
}

}  // namespace
}  // namespace ptxrt::test
