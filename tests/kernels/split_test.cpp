#include <cmath>

#include "allocation_counter.hpp"
#include "kernels/products.hpp"

namespace ptxrt::test {
namespace {

using matrix::Distribution;

constexpr MatmulOptions on_tensor_cores{.kernel = MatmulKernel::split};
constexpr MatmulOptions plain{.kernel = MatmulKernel::fma};

TEST(SplitKernels, CompileForHopperWithoutSpillsOrRemarks) {
  const Source source = Source::read(source_dir() / "kernels/src/matmul/split.cu");
  for (const char* panels : {"1", "2"}) {
    const CompileReport report =
        compile(source,
                {.output = ImageKind::cubin, .arch = "sm_90a", .defines = {{"PANELS", panels}}})
            .report;
    // A remark would say that setmaxnreg was ignored, or that the products were serialised.
    EXPECT_THAT(report.diagnostics, IsEmpty());
    EXPECT_EQ(report.kernels.size(), 4);
    for (const auto& kernel : report.kernels) EXPECT_EQ(kernel.stack_bytes, 0) << to_string(kernel);
  }
}

class SplitOnGpu : public OnGpu {
 protected:
  void SetUp() override {
    OnGpu::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (!gpu().device().has(Feature::wgmma)) GTEST_SKIP() << "needs a Hopper GPU";
  }

  [[nodiscard]] double error(const Matrix<float>& a, const Matrix<float>& b,
                             const MatmulOptions& options) const {
    return matrix::relative_error<float>(product(gpu(), a, b, options).values,
                                         reference_product(a, b).values);
  }

  /// How many 128 x 128 tiles were computed on the FMA units, as their bits show.
  [[nodiscard]] std::size_t repaired_tiles(const Matrix<float>& a, const Matrix<float>& b) const {
    const auto ours = product(gpu(), a, b, on_tensor_cores);
    const auto fallback = product(gpu(), a, b, plain);
    Matrix<int> differs(ceil_div(ours.rows, 128), ceil_div(ours.columns, 128));
    for (std::size_t i = 0; i < ours.values.size(); ++i) {
      if (std::bit_cast<unsigned>(ours.values[i]) == std::bit_cast<unsigned>(fallback.values[i]))
        continue;
      differs(i / ours.columns / 128, i % ours.columns / 128) = 1;
    }
    return std::ranges::count(differs.values, 0);
  }
};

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

TEST_F(SplitOnGpu, IsRightAtRaggedShapesWithBothTiles) {
  for (const MatmulShape& shape : std::vector<MatmulShape>{{1, 1, 1},
                                                           {3, 5, 0},
                                                           {128, 128, 64},
                                                           {129, 127, 65},
                                                           {300, 513, 1000},
                                                           {64, 64, 9001}}) {
    expect_right<float>(gpu(), shape, on_tensor_cores);
  }
  const MatmulShape wide{2040, 3901, 321};
  const MatmulShape narrow{2300, 1790, 449};
  EXPECT_EQ(Matmul<float>(gpu(), wide).name(), "split f32 128x256");
  expect_right<float>(gpu(), wide, {});
  expect_right<float>(gpu(), narrow, {});
  EXPECT_EQ(Matmul<float>(gpu(), {1024, 1024, 1024}).name(), "split f32 128x128");
}

TEST_F(SplitOnGpu, IsMoreAccurateThanAChainOfFmasWhereverItIsChosen) {
  for (const auto data : {Distribution::signed_uniform, Distribution::positive_uniform}) {
    for (const std::size_t k : {256, 4096}) {
      const auto a = random_matrix<float>(256, k, 1, data);
      const auto b = random_matrix<float>(k, 256, 2, data);
      EXPECT_LT(error(a, b, on_tensor_cores), error(a, b, plain)) << k;
    }
  }
  EXPECT_EQ(Matmul<float>(gpu(), {4096, 4096, 255}).kernel(), MatmulKernel::fma);
}

TEST_F(SplitOnGpu, IsExactForIntegersUpTo2048) {
  // |A||B| is at most 2048^2 + 699 x 2048 x 8, just under 2^24.
  const auto whole = [](Matrix<float> matrix, float most) {
    for (float& value : matrix.values) value = std::round(value * most);
    return matrix;
  };
  for (const auto data : {Distribution::signed_uniform, Distribution::positive_uniform}) {
    const auto a = whole(random_matrix<float>(200, 700, 1, data), 2048);
    auto b = whole(random_matrix<float>(700, 150, 2, data), 8);
    for (std::size_t j = 0; j < b.columns; ++j) b(j, j) = static_cast<float>(2048 - j);
    EXPECT_EQ(matrix::converted<double>(product(gpu(), a, b, on_tensor_cores)),
              reference_product(a, b));
  }
}

TEST_F(SplitOnGpu, CarriesRowsAndColumnsOfAnyScale) {
  const auto a = random_matrix<float>(200, 300, 1);
  const auto b = random_matrix<float>(300, 200, 2);
  const auto rows = scaled(a, [](auto i, auto) { return wild(i); });
  const auto columns = scaled(b, [](auto, auto j) { return wild(j); });
  expect_right(gpu(), rows, b, on_tensor_cores);
  expect_right(gpu(), a, columns, on_tensor_cores);
  EXPECT_EQ(repaired_tiles(rows, b), 0);

  // Products that overflow, underflow, and are ordinary although their factors are extreme.
  expect_right(gpu(), rows, columns, on_tensor_cores);
  expect_right(gpu(), scaled(a, [](auto...) { return 3e38; }),
               scaled(b, [](auto...) { return 1e-41; }), on_tensor_cores);
}

TEST_F(SplitOnGpu, FallsBackForRangesThatItCannotCarry) {
  auto a = random_matrix<float>(200, 300, 1);
  auto b = random_matrix<float>(300, 200, 2);
  for (const double strength : {1.0, 0.2, 0.12, 0.06}) {
    expect_right(gpu(), scaled(a, [&](auto, auto k) { return std::pow(wild(k), strength); }),
                 scaled(b, [&](auto k, auto) { return std::pow(wild(k), -strength); }),
                 on_tensor_cores);
  }
  // One huge entry that meets a zero leaves only the faint ones.
  for (const float huge : {1e3F, 1e5F, 1e7F, 1e30F}) {
    a(5, 7) = huge;
    b(7, 150) = 0;
    expect_right(gpu(), a, b, on_tensor_cores);
  }
  EXPECT_EQ(repaired_tiles(a, b), 1);
}

TEST_F(SplitOnGpu, PutsInfAndNanWhereIeeeDoesAndRepairsOnlyTheirTiles) {
  auto a = random_matrix<float>(384, 300, 1);
  auto b = random_matrix<float>(300, 384, 2);
  a(130, 299) = -std::numeric_limits<float>::infinity();
  b(299, 3) = 0;
  b(0, 383) = std::numeric_limits<float>::quiet_NaN();
  expect_right(gpu(), a, b, on_tensor_cores);
  EXPECT_EQ(repaired_tiles(a, b), 5);
}

TEST_F(SplitOnGpu, OrdinaryDataDoesNotTripTheGuard) {
  const auto a = random_matrix<float>(1024, 2049, 1, Distribution::gaussian);
  const auto b = random_matrix<float>(2049, 1024, 2, Distribution::gaussian);
  EXPECT_EQ(repaired_tiles(a, b), 0);
  const auto half_zero = [](auto i, auto j) {
    return static_cast<double>((i * 7919 + j * j * 104729) / 13 % 2);
  };
  EXPECT_EQ(repaired_tiles(scaled(a, half_zero), scaled(b, half_zero)), 0);
}

TEST_F(SplitOnGpu, RepeatsBitForBitWithoutAllocatingAndForgetsTheLastRun) {
  const MatmulShape shape{700, 900, 1100};
  const Matmul<float> plan(gpu(), shape);
  const auto values = random_matrix<float>(shape.m, shape.k, 1).values;
  const auto a = gpu().upload(values);
  const auto b = gpu().upload(random_matrix<float>(shape.k, shape.n, 2).values);
  const auto c = gpu().allocate<float>(shape.m * shape.n);
  plan(a, b, c);
  const auto first = c.download();
  a.fill(std::numeric_limits<float>::infinity());
  plan(a, b, c);
  a.upload(values);
  const std::size_t before = bench::allocation_count();
  plan(a, b, c);
  EXPECT_EQ(bench::allocation_count(), before);
  EXPECT_EQ(c.download(), first);
}

}  // namespace
}  // namespace ptxrt::test
