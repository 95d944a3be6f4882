#include "kernels/gemm/exact_product.hpp"
#include "kernels/gemm/products.hpp"

namespace ptxrt::test {
namespace {

using enum MatmulKernel;

using Products = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Products);

constexpr auto shapes = std::to_array<MatmulShape>({{1, 1, 1},
                                                    {1, 70, 3},
                                                    {70, 1, 33},
                                                    {32, 32, 32},
                                                    {33, 65, 17},
                                                    {67, 37, 41},
                                                    {5, 4, 0},
                                                    {0, 4, 5},
                                                    {4, 0, 5}});

TEST_P(Products, TheTextbookKernelsAreRightAtEveryTileAndShape) {
  for (const MatmulKernel kernel : {naive, tiled}) {
    for (const unsigned tile : {8, 16, 32}) {
      for (const MatmulShape& shape : shapes) {
        expect_right<float>(gpu(), shape, {kernel, tile});
        expect_right<double>(gpu(), shape, {kernel, tile});
      }
    }
  }
}

TEST_P(Products, TheFmaKernelAndTheAutomaticChoiceAreRightAtEveryShape) {
  for (const MatmulKernel kernel : {fma, automatic}) {
    for (const MatmulShape& shape : shapes) {
      expect_right<float>(gpu(), shape, {kernel});
      expect_right<double>(gpu(), shape, {kernel});
    }
  }
}

TEST_P(Products, BiasedRoundingAtALongKIsNoFault) {
  const std::size_t k = gpu().device().is_emulated() ? 6000 : 262144;
  for (const MatmulShape& shape : {MatmulShape{2, 2, k}, MatmulShape{7, 5, k}}) {
    for (const auto& [a, b] : biased_operands(shape)) {
      for (const MatmulKernel kernel : {naive, fma, automatic}) expect_right(gpu(), a, b, {kernel});
    }
  }
}

TEST_P(Products, TheJudgesFailAKernelThatDropsATerm) {
  const MatmulShape shape{2, 3, 9001};
  const auto a = random_matrix<float>(shape.m, shape.k, 1);
  const auto b = random_matrix<float>(shape.k, shape.n, 2);
  Matrix<float> without_last = a;
  without_last.values.back() = 0;
  const auto right = product(gpu(), a, b, {fma});
  const auto wrong = product(gpu(), without_last, b, {fma});
  for (const auto arithmetic : {matrix::Arithmetic::fma, matrix::Arithmetic::tensor_cores}) {
    EXPECT_TRUE(is_right(a, b, right, arithmetic));
    EXPECT_FALSE(is_right(a, b, wrong, arithmetic));
    EXPECT_FALSE(is_right(a, b, Matrix<float>(shape.m, shape.n), arithmetic));
  }

  const ExactProduct<float> exact(shape);
  const auto with_k = [&](std::size_t k) {
    return exact.on_device(gpu(), [&](const auto& left, const auto& other, const auto& c) {
      matmul(gpu(), {.m = shape.m, .n = shape.n, .k = k, .lda = shape.k},
             left.subview(0, shape.k + k), other.subview(0, k * shape.n), c);
    });
  };
  EXPECT_TRUE(with_k(shape.k));
  EXPECT_FALSE(with_k(shape.k - 1));
}

TEST_P(Products, InfAndNanLandWhereIeeePutsThem) {
  auto a = random_matrix<float>(9, 21, 1);
  auto b = random_matrix<float>(21, 11, 2);
  a(2, 20) = std::numeric_limits<float>::infinity();
  b(20, 3) = 0;
  b(7, 10) = std::numeric_limits<float>::quiet_NaN();
  for (const MatmulKernel kernel : {naive, tiled, fma}) expect_right(gpu(), a, b, {kernel});
}

TEST_P(Products, HostRangesWorkAndAPlanCanBeRunAgain) {
  const std::vector<double> a{1, 2, 3, 4, 5, 6};
  std::vector<double> c(4);
  matmul(gpu(), {.m = 2, .n = 2, .k = 3}, a, a, c);
  EXPECT_THAT(c, ElementsAre(22, 28, 49, 64));

  const Matmul<double> square(gpu(), {2, 2, 2});
  const Stream stream = gpu().create_stream({.non_blocking = true});
  const auto x = gpu().upload(std::array{1.0, 1.0, 1.0, 0.0});
  const auto y = gpu().allocate<double>(4);
  square(x, x, y, {.stream = stream});
  square(y, y, x, {.stream = stream});
  EXPECT_THAT(x.download(stream), ElementsAre(5, 3, 3, 2));
}

TEST_P(Products, MisuseIsRefused) {
  const Matmul<float> plan(gpu(), {2, 3, 4});
  const auto memory = gpu().zeros<float>(40);
  const auto a = memory.subview(0, 8);
  const auto b = memory.subview(8, 12);
  EXPECT_THAT(message_of([&] { plan(a, a, memory.subview(20, 6)); }),
              HasSubstr("B has 8 elements, but is to be 4 x 3 = 12"));
  EXPECT_THAT(message_of([&] { plan(a, b, memory.subview(19, 6)); }), HasSubstr("C overlaps B"));
  EXPECT_THAT(
      message_of([&] { plan(a, b, Context(Device::emulator({.arch = 86})).allocate<float>(6)); }),
      HasSubstr("C belongs to"));
  EXPECT_THAT(message_of([&] {
                return Matmul<float>(gpu(), {1, 1, 1}, {tiled, 12});
              }),
              HasSubstr("8, 16 or 32"));
  EXPECT_THAT(message_of([&] {
                return Matmul<double>(gpu(), {1, 1, 1}, {split});
              }),
              HasSubstr("f32 on a Hopper GPU"));
  EXPECT_THAT(message_of([&] {
                return Matmul<float>(gpu(), {1UL << 40U, 1UL << 40U, 1});
              }),
              HasSubstr("more than any memory"));
}

TEST(MatmulChoice, AnEmulatedHopperGetsTheKernelOfAHopper) {
  EXPECT_EQ(Matmul<float>(Context(Device::emulator({.arch = 90})), {4096, 4096, 4096}).kernel(),
            MatmulKernel::split);
}

using ProductsOnGpu = OnGpu;

TEST_F(ProductsOnGpu, DeviceMemoryIsNotTakenForPinnedHostMemory) {
  const auto on_device = gpu().allocate<float>(64);
  const auto pinned = gpu().allocate_pinned<float>(64);
  EXPECT_FALSE(gpu().is_pinned(std::as_bytes(std::span(on_device.data(), 64))));
  EXPECT_TRUE(gpu().is_pinned(std::as_bytes(std::span(pinned))));
}

TEST_F(ProductsOnGpu, ATallMatrixIsNotLimitedByTheGridsHeight) {
  const MatmulShape tall{600000, 2, 3};
  for (const MatmulKernel kernel : {naive, tiled}) expect_right<float>(gpu(), tall, {kernel, 8});
  expect_right<float>(gpu(), tall, {automatic});
}

/// The loads of C slow a warp's loads from shared memory, which the next stage must not overtake.
TEST_F(ProductsOnGpu, AddToALargeCExactlyInFp64) {
  const MatmulShape shape{2048, 4096, 256};
  const auto integers = [](std::size_t rows, std::size_t columns) {
    auto matrix = random_matrix<double>(rows, columns, rows);
    for (double& value : matrix.values) value = std::round(8 * value);
    return matrix.values;
  };
  const auto a = gpu().upload(integers(shape.m, shape.k));
  const auto b = gpu().upload(integers(shape.k, shape.n));
  const auto c = gpu().zeros<double>(shape.m * shape.n);
  Matmul<double>(gpu(), shape, {MatmulKernel::fma})(a, b, c, {.alpha = -20});
  const Matmul<double> product(gpu(), shape);
  for (int round = 0; round < 20; ++round) product(a, b, c, {.beta = 1});
  EXPECT_EQ(std::ranges::count(c.download(), 0), c.size());
}

TEST_F(ProductsOnGpu, IndicesGoPast32Bits) {
  const MatmulShape shape{66000, 66000, 1};
  if (gpu().memory().free_bytes < 5 * shape.m * shape.n) GTEST_SKIP() << "needs 21 GiB";
  auto factors = random_matrix<float>(shape.m, 1, 1).values;
  factors.back() = 3;
  const auto vector = gpu().upload(factors);
  const auto c = gpu().allocate<float>(shape.m * shape.n);
  const auto last = c.subview(c.size() - 1);
  for (const MatmulKernel kernel : {naive, tiled, fma, mma, split}) {
    if (kernel == split && !gpu().device().has(Feature::wgmma)) continue;
    if (kernel == mma && !gpu().device().has(Feature::tensor_cores)) continue;
    last.fill(0);
    matmul(gpu(), shape, vector, vector, c, {kernel});
    EXPECT_THAT(last.download(), ElementsAre(9)) << to_string(kernel);
  }
}

}  // namespace
}  // namespace ptxrt::test
