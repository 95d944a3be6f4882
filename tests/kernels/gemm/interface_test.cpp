// What it takes to stand in for a BLAS call.
#include "allocation_counter.hpp"
#include "kernels/gemm/exact_product.hpp"

namespace ptxrt::test {
namespace {

using AsBlas = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(AsBlas);

/// For ExactProduct::on_device().
auto through(const Blas& blas, const MatmulShape& shape, const MatmulCall& call = {}) {
  return [=](const auto& a, const auto& b, const auto& c) { blas.matmul(shape, a, b, c, call); };
}

/// Ragged and whole tiles, one part of K and many, each within what the variant takes.
std::vector<MatmulShape> shapes_for(const Variant& variant, bool emulated) {
  const std::string& kernel = variant.text("KERNEL");
  if (kernel == "thin") {
    const auto few = static_cast<std::size_t>(variant["FEW"]);
    return {{few, 301, 77}, {1, 3, 9001}, {301, few, 3}, {44, 1, emulated ? 600U : 20000U}};
  }
  if (emulated) return {{33, 37, 19}, {8, 12, 300}};
  if (kernel == "resident") {
    return {{1, 1, 1},       {131, 259, 65}, {256, 1024, 128},
            {9001, 20, 448}, {1, 4, 4},      {133, 260, 316}};
  }
  std::vector<MatmulShape> shapes{{1, 1, 1}, {131, 259, 65}, {256, 512, 128}, {20, 36, 5000}};
  // On an H100, one round of tiles and a tail of three.
  if (kernel == "fused" || kernel == "overlapped" || kernel == "streamed" ||
      kernel.starts_with("split"))
    shapes.push_back({135 * 128 - 5, 9, 700});
  if (kernel.starts_with("fed")) {
    for (const std::size_t tiles : {132 + 3, 2 * 132 + 3})  // Small tiles run two to an SM.
      shapes.push_back({tiles * static_cast<std::size_t>(variant["ROWS"]) - 5, 9, 700});
  }
  return shapes;
}

template <Real T>
void expect_every_variant_exact(const Context& context) {
  for (const Variant& variant : Blas(context).variants<T>()) {
    SCOPED_TRACE(to_string(variant));
    const Blas blas(context, {.variant = variant});
    for (const MatmulShape& sizes : shapes_for(variant, context.device().is_emulated())) {
      EXPECT_TRUE(ExactProduct<T>(sizes).on_device(context, through(blas, sizes)));
      for (const unsigned transposes : {0, 1, 2, 3}) {
        const std::size_t gap = transposes % 3 == 0 ? 4 : 3;
        const MatmulShape shape = laid_out(sizes, transposes, gap);
        EXPECT_TRUE(
            ExactProduct<T>(shape, 2, -3)
                .on_device(context, through(blas, shape, {.alpha = 2, .beta = -3}), gap % 2));
      }
    }
    const MatmulShape shape = shapes_for(variant, true).front();
    ExactProduct<T> unread(shape, 0, 2);
    std::ranges::fill(unread.a, NAN);
    EXPECT_TRUE(unread.on_device(context, through(blas, shape, {.alpha = 0, .beta = 2})));
  }
}

TEST_P(AsBlas, EveryFloatVariantTakesAnyLayoutAlphaAndBeta) {
  expect_every_variant_exact<float>(gpu());
}

TEST_P(AsBlas, EveryDoubleVariantTakesAnyLayoutAlphaAndBeta) {
  expect_every_variant_exact<double>(gpu());
}

// Padding aligns the rows for vector copies, but their last vectors reach into it.
TEST_P(AsBlas, AlignedRowsMayEndWithinAVector) {
  const auto try_all = [&]<class T>(T) {
    for (const Variant& variant : Blas(gpu()).variants<T>()) {
      if (variant.text("KERNEL") != "mma" && variant.text("KERNEL") != "fma") continue;
      const Blas blas(gpu(), {.variant = variant});
      for (const unsigned transposes : {0, 3}) {
        const MatmulShape shape = laid_out({19, 35, 67}, transposes, 1);
        EXPECT_TRUE(ExactProduct<T>(shape).on_device(gpu(), through(blas, shape))) << variant;
      }
    }
  };
  try_all(0.0F);
  try_all(0.0);
}

/// A small workspace, and none for a kernel that can do without.
std::vector<std::size_t> workspace_caps(const std::string& kernel) {
  if (kernel.starts_with("int8")) return {3 << 20};
  if (kernel.starts_with("split") || kernel == "overlapped" || kernel == "streamed")
    return {1 << 20};
  return {0, 1 << 20};
}

// Short enough for compute-sanitizer's racecheck, and deep enough to go round every ring.
TEST_P(AsBlas, EveryVariantTakesARaggedShapeWithAndWithoutParts) {
  const auto try_all = [&]<class T>(T) {
    for (const Variant& variant : Blas(gpu()).variants<T>()) {
      const std::string& kernel = variant.text("KERNEL");
      for (const std::size_t cap : workspace_caps(kernel)) {
        // `resident` has no parts, but another loader for aligned rows.
        const bool aligned = cap == 0 && kernel == "resident";
        MatmulShape shape{kernel == "thin" ? 1U : 21U, aligned ? 36U : 35U, aligned ? 300U : 330U};
        // These treat whole tiles apart, and `overlapped` passes tiles between its blocks.
        if (kernel == "fused" || kernel == "overlapped" || kernel == "streamed")
          shape = {131, 132, 260};
        const Matmul<T> plan(gpu(), shape, {.variant = variant, .max_workspace_bytes = cap});
        EXPECT_TRUE(ExactProduct<T>(shape).on_device(gpu(), plan)) << variant;
      }
    }
  };
  try_all(0.0F);
  try_all(0.0);
}

TEST_P(AsBlas, TheTextbookKernelsDoToo) {
  const MatmulShape shape = laid_out({19, 23, 17}, 3, 2);
  for (const auto kernel : {MatmulKernel::naive, MatmulKernel::tiled}) {
    EXPECT_TRUE(ExactProduct<float>(shape, -1, 1)
                    .on_device(gpu(), through(Blas(gpu(), {kernel}), shape, {-1, 1})));
  }
}

TEST_P(AsBlas, AnEmptyKScalesCWhateverAlphaIs) {
  const MatmulShape shape = laid_out({5, 7, 0}, 0, 1);
  EXPECT_TRUE(ExactProduct<float>(shape, 1, 3)
                  .on_device(gpu(), through(Blas(gpu()), shape, {INFINITY, 3})));
}

TEST_P(AsBlas, BlocksOfOneMatrixMayInterleaveButNotShareAnElement) {
  const auto x = gpu().upload(std::array<double, 9>{1, 2, 3, 4, 5, 6, 7, 8, 9});
  const Blas blas(gpu());
  const MatmulShape update{.m = 2, .n = 2, .k = 1, .lda = 3, .ldb = 3, .ldc = 3};
  blas.matmul(update, x.subview(3), x.subview(1), x.subview(4), {.alpha = -1, .beta = 1});
  EXPECT_THAT(x.download(), ElementsAre(1, 2, 3, 4, -3, -6, 7, -6, -12));
  EXPECT_THAT(message_of([&] { blas.matmul(update, x.subview(2), x.subview(1), x.subview(4)); }),
              HasSubstr("C overlaps A"));
  EXPECT_THAT(
      message_of([&] {
        blas.matmul({2, 2, 1, false, false, 4, 3, 3}, x.subview(3), x.subview(1), x.subview(4));
      }),
      HasSubstr("C overlaps A"));
}

TEST_P(AsBlas, LayoutsThatCannotBeAreRefused) {
  const auto x = gpu().zeros<float>(10);
  const auto c = gpu().zeros<float>(4);
  const Blas blas(gpu());
  EXPECT_THAT(message_of([&] { blas.matmul({.m = 2, .n = 2, .k = 5, .lda = 4}, x, x, c); }),
              HasSubstr("lda is 4, but a stored row of A has 5 elements"));
  EXPECT_THAT(message_of([&] { blas.matmul({.m = 2, .n = 2, .k = 5, .ldb = 3}, x, x, c); }),
              HasSubstr("B has 10 elements, but 5 x 2 with ldb = 3 takes 14"));
  EXPECT_THAT(message_of([&] {
                return Matmul<float>(gpu(), {1, 1, 1}, {.variant = {{"ROWS", 7}}});
              }),
              AllOf(HasSubstr("no variant with ROWS=7"), HasSubstr("ROWS=64")));
}

constexpr MatmulShape long_k{1, 1, 200000};

TEST_P(AsBlas, TheCallerCanBringTheWorkspaceOrForbidIt) {
  const Matmul<float> plan(gpu(), long_k, {.allocate_workspace = false});
  ASSERT_GT(plan.workspace_bytes(), 0);
  const ExactProduct<float> product(long_k);
  const auto memory = gpu().allocate<std::byte>(plan.workspace_bytes() + 4);
  const auto with = [&](const View<std::byte>& workspace) {
    return product.on_device(
        gpu(), [&](const auto&... matrices) { plan(matrices..., {.workspace = workspace}); });
  };
  EXPECT_TRUE(with(memory));
  EXPECT_THAT(message_of([&] { return with({}); }), HasSubstr("workspace has 0 bytes"));
  EXPECT_THAT(message_of([&] { return with(memory.subview(4)); }), HasSubstr("not aligned"));

  const Matmul<float> frugal(gpu(), long_k, {.max_workspace_bytes = 0});
  EXPECT_EQ(frugal.workspace_bytes(), 0);
  EXPECT_TRUE(product.on_device(gpu(), frugal));
}

TEST_P(AsBlas, AProductCanBeCapturedAndReplayed) {
  const Blas blas(gpu());
  const bool emulated = gpu().device().is_emulated();
  for (const MatmulShape& shape :
       {long_k, emulated ? MatmulShape{9, 9, 9} : MatmulShape{1100, 900, 600}}) {
    EXPECT_TRUE(ExactProduct<float>(shape, 2, 1)
                    .on_device(gpu(), [&](const auto& a, const auto& b, const auto& c) {
                      const Graph graph = gpu().capture([&](const Stream& stream) {
                        blas.matmul(shape, a, b, c, {1, 1, stream});
                      });
                      graph.launch();
                      graph.launch();
                    }));
  }
}

TEST_P(AsBlas, AGraphKeepsTheOperandsAndTheWorkspaceOfEveryVariant) {
  const std::size_t n = gpu().device().is_emulated() ? 4 : 256;
  const auto filled = [&](std::size_t count, float value) {
    return gpu().upload(std::vector<float>(count, value));
  };
  for (const Variant& variant : Blas(gpu()).variants<float>()) {
    const std::size_t m = variant.text("KERNEL") == "thin" ? 1 : n;
    const auto c = filled(m * n, NAN);
    const Graph graph = gpu().capture([&] {
      Matmul<float>(gpu(), {m, n, n}, {.variant = variant})(filled(m * n, 1), filled(n * n, 2), c);
    });
    gpu().synchronize();  // Frees whatever the graph does not keep.
    const std::array reusers{filled(m * n, 7), filled(n * n, 7)};
    graph.launch();
    EXPECT_THAT(c.download(), testing::Each(static_cast<float>(2 * n))) << variant;
  }
}

TEST_P(AsBlas, TuningChoosesTheKernelAndItsResultsCanBeKept) {
  const MatmulShape shape{20, 30, 40};
  const Blas blas(gpu());
  EXPECT_EQ(blas.plan<float>(shape).selection().selected_by(), SelectedBy::cost);
  const TuneReport report = blas.tune<float>(shape, {.repeats = 1});
  ASSERT_TRUE(report.winner);
  EXPECT_EQ(std::ranges::count(report.trials, TrialStatus::wrong_result, &Trial::status), 0);
  EXPECT_GT(std::ranges::count(report.trials, TrialStatus::measured, &Trial::status), 1);
  EXPECT_EQ(blas.plan<float>(shape).selection().selected_by(), SelectedBy::tuning);
  EXPECT_EQ(blas.plan<float>({200, 300, 40}).selection().selected_by(), SelectedBy::cost);

  const Matmul<float> later(gpu(), shape,
                            {.tuning = TuningResults::from_json(blas.tuning().to_json())});
  EXPECT_EQ(later.selection().selected_by(), SelectedBy::tuning);
  EXPECT_EQ(later.selection().variant(), report.winner.value_or(TuningWinner{}).variant);
}

using AsBlasOnGpu = OnGpu;

TEST_F(AsBlasOnGpu, ARepeatedCallAllocatesNothing) {
  const Blas blas(gpu());
  for (const MatmulShape& shape : {long_k, {1100, 900, 600}, {500, 1, 500}, {256, 20000, 128}}) {
    EXPECT_TRUE(ExactProduct<float>(shape).on_device(
        gpu(), [&](const auto& a, const auto& b, const auto& c) {
          blas.matmul(shape, a, b, c);
          const std::size_t before = bench::allocation_count();
          blas.matmul(shape, a, b, c);
          EXPECT_EQ(bench::allocation_count(), before);
        }));
  }
}

// Each ring goes round many times, while the other warpgroup keeps shared memory busy.
TEST_F(AsBlasOnGpu, AStreamedOperandIsReadBeforeItsSlotIsFilledAgain) {
  if (!gpu().device().has(Feature::wgmma)) GTEST_SKIP() << "needs a newer GPU";
  const MatmulShape shape{4096, 4096, 256};
  const ExactProduct<float> product(shape);
  for (const char* variant :
       {"KERNEL=resident STREAM=a", "KERNEL=resident STREAM=b", "KERNEL=streamed STREAM=a",
        "KERNEL=streamed STREAM=b", "KERNEL=fused"}) {
    const Matmul<float> plan(gpu(), shape, {.variant = Variant::parse(variant)});
    for (int run = 0; run < 5; ++run) EXPECT_TRUE(product.on_device(gpu(), plan)) << variant;
  }
}

TEST_F(AsBlasOnGpu, TheWorkspaceStaysWithinItsBound) {
  const Blas blas(gpu(), {.allocate_workspace = false});
  for (const MatmulShape& shape :
       std::vector<MatmulShape>{{8192, 8192, 8192}, {129, 129, 4000000}, {2000000, 129, 513}}) {
    const std::size_t inputs = (shape.m + shape.n) * shape.k * sizeof(float);
    EXPECT_LE(blas.plan<float>(shape).workspace_bytes(), inputs + inputs / 10 + (64U << 20U));
  }
}

}  // namespace
}  // namespace ptxrt::test
