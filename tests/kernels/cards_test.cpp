// Every planner, held to the limits of each generation of GPU.
#include <algorithm>

#include "common/common.hpp"
#include "kernels/fake_gpu.hpp"
#include "ptxrt/kernels/cholesky.hpp"
#include "ptxrt/kernels/lapack.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::test {
namespace {

bool toolkit_has_volta() { return nvrtc_info().version.major == 12; }

class OnEachCard : public testing::TestWithParam<std::size_t> {
 protected:
  void SetUp() override {
    if (card().arch < 75 && !toolkit_has_volta()) GTEST_SKIP() << "needs a CUDA 12 toolkit";
  }
  static const Card& card() { return cards.at(GetParam()); }
};
INSTANTIATE_TEST_SUITE_P(, OnEachCard, testing::Range<std::size_t>(0, cards.size()),
                         [](const auto& which) { return std::string(cards.at(which.param).name); });

std::vector<MatmulShape> swept_shapes() {
  constexpr std::array<std::size_t, 4> sizes{1, 67, 1024, 16385};
  std::vector<MatmulShape> shapes{{3, 1, 1U << 30U},  {1U << 30U, 3, 2},
                                  {4, 1U << 30U, 3},  {20'000'000, 130, 300},
                                  {256, 917504, 256}, {200'000, 200'000, 64}};
  for (const std::size_t m : sizes) {
    for (const std::size_t n : sizes) {
      for (const std::size_t k : sizes)
        shapes.push_back({m, n, k, shapes.size() % 3 == 1, shapes.size() % 5 == 1});
    }
  }
  return shapes;
}

/// A variant may decline a shape. Any other error is a plan that the card refused.
template <Real T>
void expect_matmul_fits(const Context& gpu, const MatmulOptions& options) {
  const Blas blas(gpu, options);
  const std::size_t before = fake_launches();
  for (const MatmulShape& shape : swept_shapes()) {
    try {
      blas.matmul(shape, gpu.allocate<T>(shape.m * shape.k), gpu.allocate<T>(shape.k * shape.n),
                  gpu.allocate<T>(shape.m * shape.n));
    } catch (const Error& error) {
      const bool declined = !options.variant.values().empty() && error.kind() == ErrorKind::usage;
      EXPECT_TRUE(declined) << options.variant << " at " << shape.m << " x " << shape.n << " x "
                            << shape.k << ": " << error.what();
    }
  }
  EXPECT_GT(fake_launches(), before) << options.variant;
}

TEST_P(OnEachCard, EveryMatmulPlanFits) {
  const Context gpu = fake_gpu(card());
  const auto sweep = [&]<class T>(T) {
    for (const auto kernel : {MatmulKernel::automatic, MatmulKernel::tiled, MatmulKernel::naive})
      expect_matmul_fits<T>(gpu, {kernel});
    for (const Variant& variant : Blas(gpu).variants<T>())
      expect_matmul_fits<T>(gpu, {.variant = variant});
  };
  sweep(0.0F);
  sweep(0.0);
}

template <Real T>
void expect_cholesky_fits(const Context& gpu, std::size_t n, const CholeskyOptions& options) {
  SCOPED_TRACE(testing::Message() << options.variant << " at " << n);
  const Cholesky<T> factor(gpu, {n}, options);
  const auto a = gpu.allocate<T>(n * n);
  const std::size_t before = fake_launches();
  factor(a);
  for (const std::size_t columns : {1, 2, 70'000})
    factor.solve(a, gpu.allocate<T>(n * columns), {columns});
  EXPECT_GT(fake_launches(),
            before + (n == 1 ? 3 : 6));  // A small solve takes one launch, not two.
}

TEST_P(OnEachCard, EveryCholeskyPlanFits) {
  const Context gpu = fake_gpu(card());
  const auto sweep = [&]<class T>(T) {
    for (const auto kernel : {CholeskyKernel::per_column, CholeskyKernel::single_block})
      expect_cholesky_fits<T>(gpu, 1000, {kernel});
    for (const std::size_t n : {1, 4500, 100'000}) expect_cholesky_fits<T>(gpu, n, {});
    for (const Variant& variant : Cholesky<T>(gpu, {1}).variants())
      expect_cholesky_fits<T>(gpu, 5121, {.variant = variant});
  };
  sweep(0.0F);
  sweep(0.0);
}

TEST_P(OnEachCard, EveryLapackCallFits) {
  const Context gpu = fake_gpu(card());
  const auto sweep = [&]<class T>(T) {
    const Lapack<T> lapack(gpu);
    for (const auto& [n, batch] : std::map<std::size_t, std::size_t>{
             {3, 5'000'000}, {32, 70'000}, {65, 70'000}, {1600, 3}, {9000, 1}}) {
      const auto a = gpu.allocate<T>(batch * n * n);
      const auto b = gpu.allocate<T>(batch * n * n);
      const std::size_t before = fake_launches();
      lapack.potrf({n, batch, Uplo::lower}, a);
      lapack.potri({n, batch}, a);
      lapack.syrk({n, n, batch}, a, b);
      for (const std::size_t columns : {std::size_t{1}, std::size_t{3}, n})
        lapack.potrs({n, columns, batch}, a, b.subview(0, batch * n * columns));
      EXPECT_GT(fake_launches(), before + 6);
    }
  };
  sweep(0.0F);
  sweep(0.0);
}

TEST(OldCards, AreRefusedWithTheReason) {
  const auto refusals = [](Arch arch) {
    const Context old(Device::emulator({.arch = arch}));
    std::vector<std::string> messages;
    for (const Error& error : {thrown_by([&] {
                                 return Matmul<float>(old, {2, 2, 2});
                               }),
                               thrown_by([&] { return Cholesky<double>(old, {2}); })}) {
      EXPECT_EQ(error.kind(), ErrorKind::unsupported);
      messages.push_back(error.summary());
    }
    return messages;
  };
  EXPECT_THAT(refusals(61), testing::Each(HasSubstr("needs sm_70 or later")));
  if (!toolkit_has_volta()) {
    EXPECT_THAT(refusals(70), testing::Each(HasSubstr("build it with a CUDA 12 toolkit")));
  }
}

class Hopper : public testing::Test {
 protected:
  void SetUp() override {
    if (PTXRT_HAS_HOPPER_CUBINS == 0) GTEST_SKIP() << "needs 90 in PTXRT_CUBIN_ARCHITECTURES";
  }
};

TEST_F(Hopper, LoadsMachineCodeUnlessThereAreJitOptions) {
  const Context gpu = fake_h100();
  const auto kind = [&](const MatmulOptions& options) {
    return Matmul<float>(gpu, {512, 512, 512}, options).report().kind;
  };
  EXPECT_EQ(kind({}), ImageKind::cubin);
  EXPECT_EQ(kind({MatmulKernel::fma}), ImageKind::cubin);
  EXPECT_EQ(kind({.jit = {.line_info = true}}), ImageKind::ptx);
  EXPECT_EQ(kind({MatmulKernel::tiled}), ImageKind::ptx);
  EXPECT_EQ(Cholesky<float>(gpu, {512}).selection().module().report().kind, ImageKind::cubin);
}

TEST_F(Hopper, NeedsOnlyADriverOfTheToolkitsMajorVersion) {
  const Context gpu = fake_h100({nvrtc_info().version.major, 0});
  for (const auto kernel : {MatmulKernel::automatic, MatmulKernel::tiled})
    EXPECT_FALSE(Matmul<float>(gpu, {512, 512, 512}, {kernel}).report().fallback);
  expect_matmul_fits<double>(gpu, {});
  expect_cholesky_fits<float>(gpu, 6000, {});
}

}  // namespace
}  // namespace ptxrt::test
