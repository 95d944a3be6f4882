// Products from host memory to host memory.
#include "kernels/gemm/exact_product.hpp"

namespace ptxrt::test {
namespace {

using FromHost = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(FromHost);

template <Real T>
testing::AssertionResult is_exact_from_host(const Context& context, const MatmulShape& shape,
                                            const MatmulOptions& options) {
  ExactProduct<T> product(shape, 2, -1);
  Matmul<T>(context, shape, options)(product.a, product.b, product.c, {.alpha = 2, .beta = -1});
  return product.is(product.c);
}

TEST_P(FromHost, AnyLayoutIsCutToFitTheDevice) {
  // All of it; one operand held; neither, with K cut too.
  for (const std::size_t cap : {1000000, 24000, 7000}) {
    for (const unsigned transposes : {0, 1, 2, 3}) {
      EXPECT_TRUE(is_exact_from_host<float>(gpu(), laid_out({37, 70, 65}, transposes, 3),
                                            {.max_device_bytes = cap}))
          << cap;
    }
    EXPECT_TRUE(is_exact_from_host<double>(gpu(), {70, 18, 65}, {.max_device_bytes = cap})) << cap;
  }
}

TEST_P(FromHost, TheCapDoesNotHinderMatricesThatAreOnTheDevice) {
  const MatmulShape shape{1, 1, 200000};
  const Matmul<float> plan(gpu(), shape, {.max_device_bytes = 10000});
  ASSERT_GT(plan.workspace_bytes(), 0);
  EXPECT_TRUE(ExactProduct<float>(shape).on_device(gpu(), plan));
}

TEST_P(FromHost, APlanOutlastsATuningThatPrefersAnotherKernel) {
  const MatmulShape shape{32, 32, 2048};
  MatmulOptions options{.kernel = MatmulKernel::fma};
  TuningWinner poor = Blas(gpu(), options).tune<float>(shape, {.repeats = 1}).winner.value();
  poor.variant.set("ROWS", 128).set("COLUMNS", 128);
  options.tuning.add(poor);

  const Blas blas(gpu(), options);
  const Matmul<float> plan = blas.plan<float>(shape);
  for (int call = 0; call < 2; ++call) {
    ExactProduct<float> product(shape);
    plan(product.a, product.b, product.c);
    EXPECT_TRUE(product.is(product.c));
    if (call == 0) blas.tune<float>(shape, {.repeats = 1});
  }
}

TEST_P(FromHost, OptionsThatDoNotApplyAreRefused) {
  const MatmulShape shape{2, 2, 2};
  ExactProduct<float> product(shape);
  const auto workspace = gpu().allocate<std::byte>(16);
  EXPECT_THAT(message_of([&] {
                Matmul<float>(gpu(), shape)(product.a, product.b, product.c,
                                            {.workspace = workspace});
              }),
              HasSubstr("takes no workspace"));
  EXPECT_THAT(message_of([&] { return Matmul<float>(gpu(), shape, {.tile = 8}); }),
              HasSubstr("applies to tiled and naive"));
  EXPECT_TRUE(is_exact_from_host<float>(
      gpu(), shape, {.kernel = MatmulKernel::tiled, .variant = {{"TILE", 32}}}));
}

TEST_P(FromHost, EmptySizesWork) {
  for (const MatmulShape& shape : std::vector<MatmulShape>{{0, 3, 4}, {3, 0, 4}, {3, 4, 0}}) {
    EXPECT_TRUE(is_exact_from_host<float>(gpu(), shape, {}));
  }
}

TEST_P(FromHost, LargeMatricesGoThroughSeveralThreadsFromPageableAndPinnedMemory) {
  const MatmulShape shape = gpu().device().is_emulated() ? laid_out({1, 3001, 750}, 0, 0)
                                                         : laid_out({40, 50001, 130}, 0, 5);
  const ExactProduct<float> product(shape);
  const Matmul<float> plan(gpu(), shape);
  auto c = product.c;
  plan(product.a, product.b, c);
  EXPECT_TRUE(product.is(c));

  const auto pinned = [&](const std::vector<float>& values) {
    auto copy = gpu().allocate_pinned<float>(values.size());
    std::ranges::copy(values, copy.begin());
    return copy;
  };
  const auto pinned_c = pinned(product.c);
  EXPECT_TRUE(gpu().is_pinned(std::as_bytes(std::span(pinned_c))));
  EXPECT_FALSE(gpu().is_pinned(std::as_bytes(std::span(c))));
  plan(product.a, pinned(product.b), pinned_c);
  EXPECT_TRUE(product.is(pinned_c));
}

TEST_P(FromHost, WhatCannotWorkIsRefusedAndLeavesCAlone) {
  std::vector<float> x(400, 1);
  std::vector<float> c(400, 2);
  const Matmul<float> starved(gpu(), {20, 20, 20}, {.max_device_bytes = 100});
  EXPECT_THAT(message_of([&] { starved(x, x, c); }), HasSubstr("do not fit in 100 B"));
  EXPECT_THAT(message_of([&] { starved(x, c, c); }), HasSubstr("C overlaps B"));
  EXPECT_THAT(c, testing::Each(2));
}

using FromHostOnGpu = OnGpu;

TEST_F(FromHostOnGpu, AProductOfThreeTimesTheCapIsExact) {
  constexpr std::size_t cap = 24U << 20U;
  const MatmulShape shape{4100, 100, 4100};
  ExactProduct<float> product(shape);
  const Matmul<float> plan(gpu(), shape, {.max_device_bytes = cap});
  plan(product.a, product.b, product.c);
  EXPECT_TRUE(product.is(product.c));
}

}  // namespace
}  // namespace ptxrt::test
