// Batches of products: strided, with shared operands, and by arrays of pointers.
#include "common/common.hpp"
#include "kernels/fake_gpu.hpp"
#include "kernels/gemm/products.hpp"

namespace ptxrt::test {
namespace {

/// A batch of products of small integers, which every kernel must get exactly. Gaps hold NaN.
template <Real T>
struct ExactBatch {
  ExactBatch(const MatmulShape& given, const MatmulBatch& strided) : shape(given), batch(strided) {
    a = operand(shape.m, shape.k, shape.transpose_a, shape.lda, batch.stride_a, 1);
    b = operand(shape.k, shape.n, shape.transpose_b, shape.ldb, batch.stride_b, 2);
    c = operand(shape.m, shape.n, false, shape.ldc, batch.stride_c, 3);
    expected = c.values;
    for (std::size_t p = 0; p < batch.count; ++p) {
      for (std::size_t i = 0; i < shape.m * shape.n; ++i) {
        const std::size_t row = i / shape.n;
        const std::size_t column = i % shape.n;
        double sum = 0;
        for (std::size_t k = 0; k < shape.k; ++k)
          sum += a.values[a.index(p, row, k)] * b.values[b.index(p, k, column)];
        T& element = expected[c.index(p, row, column)];
        element = static_cast<T>(call.alpha * sum + call.beta * element);
      }
    }
  }

  struct Stored {
    bool is_transposed;
    std::size_t pitch;
    std::size_t stride;
    std::vector<T> values{};

    [[nodiscard]] std::size_t index(std::size_t product, std::size_t row,
                                    std::size_t column) const {
      return product * stride + (is_transposed ? column * pitch + row : row * pitch + column);
    }
  };

  [[nodiscard]] Stored operand(std::size_t rows, std::size_t columns, bool transposed,
                               std::size_t pitch, std::optional<std::size_t> stride,
                               std::size_t seed) const {
    if (pitch == 0) pitch = transposed ? rows : columns;
    Stored stored{transposed, pitch, stride.value_or(pitch * (transposed ? columns : rows))};
    stored.values.assign(stored.index(batch.count - 1, rows - 1, columns - 1) + 1, NAN);
    const auto drawn = random_matrix<T>(batch.count * rows, columns, seed);
    for (std::size_t i = 0; i < drawn.values.size(); ++i)
      stored.values[stored.index(i / columns / rows, i / columns % rows, i % columns)] =
          std::round(7 * drawn.values[i]);
    return stored;
  }

  [[nodiscard]] bool is(const std::vector<T>& result) const {
    return std::ranges::equal(result, expected,
                              [](T x, T y) { return x == y || (std::isnan(x) && std::isnan(y)); });
  }

  [[nodiscard]] bool is_right_strided(const Context& gpu, const Blas& blas) const {
    const auto result = gpu.upload(c.values);
    blas.matmul_batched(shape, batch, gpu.upload(a.values), gpu.upload(b.values), result, call);
    return is(result.download());
  }

  /// The pointers go through the products backwards.
  [[nodiscard]] bool is_right_by_pointers(const Context& gpu, const Blas& blas) const {
    const auto left = gpu.upload(a.values);
    const auto right = gpu.upload(b.values);
    const auto result = gpu.upload(c.values);
    const auto pointers = [&]<class Element>(const View<Element>& matrices, const Stored& stored) {
      std::vector<Element*> each;
      for (std::size_t p = batch.count; p-- > 0;)
        each.push_back(matrices.subview(p * stored.stride).data());
      return gpu.upload(each);
    };
    blas.matmul_batched(shape, pointers(View<const T>(left), a), pointers(View<const T>(right), b),
                        pointers(View<T>(result), c), call);
    return is(result.download());
  }

  MatmulShape shape;
  MatmulBatch batch;
  MatmulCall call{.alpha = 2, .beta = -1};
  Stored a{}, b{}, c{};
  std::vector<T> expected;
};

using Batches = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Batches);

template <Real T>
void expect_exact_batches(const Context& gpu) {
  // The emulator is slow, so only a GPU gets several tiles and a K that is worth sharing out.
  const bool is_large = !gpu.device().is_emulated();
  const std::size_t m = is_large ? 133 : 9;
  const std::size_t n = is_large ? 260 : 18;
  const std::vector<ExactBatch<T>> batches{
      {{m, n, 35}, {3}},
      {{m, n, 70, true, false, m + 3}, {.count = 2, .stride_b = 0}},
      {{.m = 4, .n = n, .k = is_large ? 3000U : 130U, .transpose_b = true, .ldc = 3 * n},
       {.count = 3, .stride_a = 0, .stride_c = n}}};
  std::vector<MatmulOptions> all{{MatmulKernel::tiled}, {MatmulKernel::naive}};
  for (const Variant& variant : Blas(gpu).variants<T>()) all.push_back({.variant = variant});
  for (const MatmulOptions& options : all) {
    const std::string kernel =
        options.variant.values().empty() ? "" : std::string(options.variant.text("KERNEL"));
    if (kernel == "resident" || kernel.starts_with("int8")) continue;  // These take no batches.
    if (kernel == "thin" && options.variant["FEW"] == 1) continue;
    const Blas blas(gpu, options);
    for (const ExactBatch<T>& each : batches) {
      if (kernel == "thin" && each.shape.m > 4) continue;
      EXPECT_TRUE(each.is_right_strided(gpu, blas)) << options.variant << ", k = " << each.shape.k;
      EXPECT_TRUE(each.is_right_by_pointers(gpu, blas))
          << options.variant << ", k = " << each.shape.k;
    }
  }
}

TEST_P(Batches, AreExactForEveryFp32Variant) { expect_exact_batches<float>(gpu()); }
TEST_P(Batches, AreExactForEveryFp64Variant) { expect_exact_batches<double>(gpu()); }

TEST_P(Batches, RunFromAGraphAndFromHostMemory) {
  const ExactBatch<float> exact({5, 6, 7}, {.count = 4, .stride_a = 40, .stride_b = 0});
  const auto product = Blas(gpu()).plan_batched<float>(exact.shape, exact.batch);
  const auto a = gpu().upload(exact.a.values);
  const auto b = gpu().upload(exact.b.values);
  const auto c = gpu().upload(exact.c.values);
  const Graph graph = gpu().capture([&](const Stream& stream) {
    product(a, b, c, {exact.call.alpha, exact.call.beta, stream});
  });
  EXPECT_EQ(c.download(), exact.c.values);
  graph.launch();
  EXPECT_TRUE(exact.is(c.download()));

  std::vector<float> on_host = exact.c.values;
  product(exact.a.values, exact.b.values, on_host, exact.call);
  EXPECT_TRUE(exact.is(on_host));
}

TEST_P(Batches, HaveTuningsOfTheirOwn) {
  const MatmulShape shape{8, 8, 8};
  const Blas blas(gpu());
  const auto winner = blas.tune_batched<float>(shape, {7}, {.repeats = 1}).winner;
  ASSERT_TRUE(winner);
  EXPECT_EQ(winner->family, "matmul batch 8 f32");
  const Blas later(gpu(), {.tuning = blas.tuning()});
  EXPECT_EQ(later.plan_batched<float>(shape, {5}).selection().selected_by(), SelectedBy::tuning);
  EXPECT_NE(later.plan<float>(shape).selection().selected_by(), SelectedBy::tuning);
}

using BatchesOnGpu = OnGpu;

TEST_F(BatchesOnGpu, MayHaveMoreProductsThanAGridHasRowsOrABlockRemembers) {
  const ExactBatch<float> exact({2, 3, 5}, {70000});
  EXPECT_TRUE(exact.is_right_strided(gpu(), Blas(gpu())));
  if (!gpu().device().has(Feature::wgmma)) return;
  EXPECT_TRUE(exact.is_right_strided(gpu(), Blas(gpu(), {.variant = {{"KERNEL", "fused"}}})));
}

TEST_F(BatchesOnGpu, AreWholeWhereFreshBlocksTakeOverFromPersistentOnes) {
  if (!gpu().device().has(Feature::wgmma)) GTEST_SKIP() << "the persistent kernels need Hopper";
  const ExactBatch<double> exact({130, 4, 20}, {2500});
  for (const int rows : {32, 128}) {
    const Blas blas(gpu(), {.variant = {{"KERNEL", "fed_mma"}, {"ROWS", rows}, {"COLUMNS", 128}}});
    EXPECT_TRUE(exact.is_right_strided(gpu(), blas)) << rows;
  }
}

TEST_F(BatchesOnGpu, ArePackedInPiecesWithinASmallWorkspace) {
  if (!gpu().device().has(Feature::tensor_cores)) GTEST_SKIP() << "needs a newer GPU";
  const ExactBatch<float> exact({140, 150, 130}, {5});
  for (const std::size_t limit : {70000, 900000}) {
    const Blas blas(gpu(), {.variant = {{"KERNEL", "split_mma"}}, .max_workspace_bytes = limit});
    EXPECT_TRUE(exact.is_right_strided(gpu(), blas)) << limit;
    EXPECT_TRUE(exact.is_right_by_pointers(gpu(), blas)) << limit;
  }
}

TEST(BatchPlans, TakeAtMostTwoLaunches) {
  const Context gpu = fake_h100();
  const Blas blas(gpu);
  for (const MatmulShape& shape : {MatmulShape{16, 16, 16},
                                   {64, 64, 40000},
                                   {129, 129, 500},
                                   {1024, 1024, 1024},
                                   {1, 900, 900}}) {
    for (const std::size_t count : {2, 100, 3000}) {
      const std::size_t before = fake_launches();
      blas.matmul_batched(shape, {count}, gpu.allocate<float>(count * shape.m * shape.k),
                          gpu.allocate<float>(count * shape.k * shape.n),
                          gpu.allocate<float>(count * shape.m * shape.n));
      EXPECT_THAT(fake_launches() - before, testing::AnyOf(1, 2))
          << count << " of " << shape.m << " x " << shape.n;
    }
  }
}

TEST(BatchArguments, ThatDisagreeAreRefusedWithTheCause) {
  const Context gpu(Device::emulator());
  const Blas blas(gpu);
  const auto memory = gpu.allocate<float>(1000);
  const auto refusal = [&](const MatmulShape& shape, const MatmulBatch& batch,
                           std::array<std::size_t, 3> starts, std::size_t size) {
    return thrown_by([&] {
             blas.matmul_batched(shape, batch, memory.subview(starts[0], size),
                                 memory.subview(starts[1], size), memory.subview(starts[2], size));
           })
        .summary();
  };
  const MatmulShape shape{2, 2, 2};
  EXPECT_THAT(refusal(shape, {3}, {0, 100, 200}, 13),
              HasSubstr("A has 13 elements, but a batch of 3"));
  EXPECT_THAT(refusal(shape, {3, 4, 5, 4}, {0, 100, 200}, 13), HasSubstr("B has 13 elements"));
  EXPECT_THAT(refusal(shape, {3, 4, 4, 3}, {0, 100, 200}, 12),
              HasSubstr("stride_c = 3, the products' results overlap"));
  EXPECT_THAT(refusal(shape, {3, 4, 4, 0}, {0, 100, 200}, 12), HasSubstr("results overlap"));
  EXPECT_THAT(refusal(shape, {3, 10, 10, 10}, {0, 100, 23}, 24), HasSubstr("C overlaps A"));
  EXPECT_THAT(refusal(shape, {3, 10, 10, 10}, {0, 123, 100}, 24), HasSubstr("C overlaps B"));
  EXPECT_THAT(refusal(shape, {3, 0, 10, 7}, {16, 100, 0}, 24), HasSubstr("C overlaps A"));
  EXPECT_THAT(refusal(shape, {3, SIZE_MAX}, {0, 100, 200}, 12),
              HasSubstr("more than any memory holds"));
  EXPECT_THAT(refusal(shape, {SIZE_MAX}, {0, 100, 200}, 12), HasSubstr("the limit is 268435456"));

  const auto inputs = gpu.upload(std::vector<const float*>(2, memory.data()));
  const auto outputs = gpu.upload(std::vector<float*>(3, memory.data()));
  EXPECT_THAT(thrown_by([&] { blas.matmul_batched(shape, inputs, inputs, outputs); }).summary(),
              HasSubstr("A has 2 pointers, but the batch has 3 products"));
  EXPECT_THAT(thrown_by([&] {
                blas.plan_batched<float>(shape, {3, 0})(inputs, inputs, outputs);
              }).summary(),
              HasSubstr("a batch with strides takes matrices"));
}

TEST(BatchArguments, MayInterleaveInOneAllocationOrBeEmpty) {
  const Context gpu(Device::emulator());
  const auto memory = gpu.upload(std::vector<float>{1, 2, 0, 3, 4, 0});
  Blas(gpu).matmul_batched({1, 1, 1}, {2, 3, 3, 3}, memory, memory.subview(1), memory.subview(2));
  Blas(gpu).matmul_batched({1, 1, 1}, {0, 3, 3, 3}, memory, memory, memory);
  EXPECT_THAT(memory.download(), testing::ElementsAre(1, 2, 2, 3, 4, 12));
}

}  // namespace
}  // namespace ptxrt::test
