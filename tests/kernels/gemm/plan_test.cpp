// Plans as pure functions of a description and a device model, and the keys of plans and tunings.
#include "allocation_counter.hpp"
#include "common/common.hpp"
#include "common/devices.hpp"
#include "common/divisor.hpp"
#include "gemm/src/manifest.hpp"
#include "kernels/fake_gpu.hpp"

namespace ptxrt::test {
namespace {

using ops::DataType;
using ops::DeviceModel;
using ops::gemm::describe;
using ops::gemm::GemmDesc;

ops::gemm::Plan plan_of(const GemmDesc& desc, const DeviceModel& model, std::string_view text) {
  const Variant variant = Variant::parse(text);
  return ops::gemm::kernel_of(variant).plan(desc, model, variant);
}

TEST(GemmDesc, PrintsEveryField) {
  GemmDesc desc = describe(DataType::f32, {512, 256, 64, false, true, 80}, 1U << 20U);
  EXPECT_EQ(to_string(desc), "f32 512x256x64 NT, lda 80, ldb 64, ldc 256, workspace limit 1 MiB");
  desc = describe(DataType::f32, {2, 3, 4}, {}, {.count = 3, .stride_b = 0});
  EXPECT_THAT(to_string(desc), HasSubstr("ldc 3, batch 3, shared B, workspace"));
}

TEST(GemmDesc, TuningKeyHasTransposesAndUnalignedPitches) {
  const auto suffix = [](const MatmulShape& shape) {
    const ops::TuningKey key = tuning_key(describe(DataType::f32, shape));
    EXPECT_EQ(ops::gemm::shape_of(key),
              (MatmulShape{shape.m, shape.n, shape.k, shape.transpose_a, shape.transpose_b}));
    return key.suffix;
  };
  EXPECT_EQ(suffix({31, 33, 35}), "");
  EXPECT_EQ(suffix({31, 33, 35, false, true}), " NT");
  EXPECT_EQ(suffix({.m = 32, .n = 32, .k = 32, .lda = 64}), "");
  EXPECT_EQ(suffix({.m = 32, .n = 32, .k = 32, .ldc = 33}), " unaligned");
  EXPECT_EQ(suffix({.m = 32, .n = 32, .k = 32, .transpose_a = true, .lda = 33}), " TN unaligned");
}

TEST(GemmPlan, FollowsTheDescription) {
  const DeviceModel model = DeviceModel::of(fake_h100().device());
  const auto streaming_a = [&](const GemmDesc& desc) {
    return plan_of(desc, model, "KERNEL=resident STREAM=a").cost;
  };
  const double plain = streaming_a(describe(DataType::f32, {65536, 128, 128}));

  // TMA needs only the streamed operand to be untransposed.
  EXPECT_EQ(streaming_a(describe(DataType::f32, {65536, 128, 128, false, true})), plain);
  EXPECT_GT(streaming_a(describe(DataType::f32, {65536, 128, 128, true})), plain);
}

TEST(GemmPlan, FollowsTheDeviceModel) {
  DeviceModel model = DeviceModel::of(fake_h100().device());
  const GemmDesc desc = describe(DataType::f64, {256, 256, 16384});
  const auto slices = [&] {
    return plan_of(desc, model, "KERNEL=mma ROWS=64 COLUMNS=64").config.grid.y;
  };
  EXPECT_GT(slices(), 4);
  model.sm_count = 2;
  EXPECT_EQ(slices(), 1);
}

// Other slices would give other bits.
TEST(GemmPlan, PitchesChangeNeitherTheEstimateNorTheSlices) {
  const DeviceModel model = DeviceModel::of(fake_h100().device());
  for (const char* variant : {"KERNEL=fused", "KERNEL=overlapped", "KERNEL=streamed STREAM=a",
                              "KERNEL=split COLUMNS=128", "KERNEL=mma ROWS=64 COLUMNS=64"}) {
    const auto plain = plan_of(describe(DataType::f32, {256, 384, 8192}), model, variant);
    const auto padded = plan_of(
        describe(DataType::f32, {256, 384, 8192, false, false, 8193, 385, 385}), model, variant);
    EXPECT_EQ(padded.cost, plain.cost) << variant;
    EXPECT_EQ(padded.workspace.bytes, plain.workspace.bytes) << variant;
  }
}

// The largest tiles store unaligned rows value by value, and take three times as long here.
TEST(GemmPlan, AShortFp32ProductWithOddRowsOfCGoesToASmallTile) {
  const Context gpu = fake_h100();
  for (const MatmulShape& shape : {MatmulShape{29009, 4125, 12}, MatmulShape{4096, 3193, 32}}) {
    const Variant variant = Matmul<float>(gpu, shape).selection().variant();
    EXPECT_LT(variant["ROWS"] * variant["COLUMNS"], 128 * 128) << to_string(variant);
  }
}

TEST(GemmPlan, ALastWaveOfPersistentBlocksIsSlicedWhereItLeavesRoomOnTheSms) {
  const DeviceModel model = DeviceModel::of(fake_h100().device());
  const std::size_t sms = model.sm_count;
  const auto is_sliced = [&](std::size_t tiles, const char* variant, std::size_t side) {
    return plan_of(describe(DataType::f64, {side, side * tiles, 8192}), model, variant)
               .workspace.bytes != 0;
  };
  const char* const one_per_sm = "KERNEL=fed_mma ROWS=128 COLUMNS=128";
  EXPECT_TRUE(is_sliced(16, one_per_sm, 128));
  EXPECT_FALSE(is_sliced(3 * sms, one_per_sm, 128));

  const char* const two_per_sm = "KERNEL=fed_mma ROWS=64 COLUMNS=64";
  EXPECT_TRUE(is_sliced(16, two_per_sm, 64));
  EXPECT_TRUE(is_sliced(3 * sms, two_per_sm, 64));
  EXPECT_FALSE(is_sliced(4 * sms, two_per_sm, 64));
}

// A product on host memory need not fit the device, and its tiles may number a multiple of 2^32.
TEST(GemmPlan, AProductWithMoreTilesThanAGridHasBlocksCanBePlanned) {
  const Blas blas(fake_h100());
  for (const std::size_t side : {1U << 20U, 1U << 23U}) {
    EXPECT_EQ(blas.plan<float>({side, side, 1}).workspace_bytes(), 0) << side;
    EXPECT_EQ(blas.plan<double>({side, side, 1}).workspace_bytes(), 0) << side;
  }
}

TEST(GemmPlan, AFewTilesMoreThanTheSmsAreSlicedBesideTheWholeOnes) {
  const DeviceModel model = DeviceModel::of(fake_h100().device());
  const auto plan = plan_of(describe(DataType::f64, {64, 64 * (model.sm_count + 12), 768}), model,
                            "KERNEL=fed_mma ROWS=64 COLUMNS=64");
  const std::size_t sliced_jobs = plan.workspace.bytes / (sizeof(double) * 64 * 64);
  EXPECT_GT(sliced_jobs, 12);
  EXPECT_EQ(plan.config.grid.x, model.sm_count + sliced_jobs);
}

TEST(GemmPlan, FreshBlocksTakeOverABatchWhoseTilesShareOperands) {
  const DeviceModel model = DeviceModel::of(fake_h100().device());
  const auto waves = [&](const MatmulShape& shape, std::size_t count) {
    const GemmDesc desc = describe(DataType::f64, shape, {}, {count});
    return plan_of(desc, model, "KERNEL=fed_mma ROWS=128 COLUMNS=128").config.grid.x /
           model.sm_count;
  };
  EXPECT_GT(waves({256, 256, 64}, 4000), 1);
  EXPECT_EQ(waves({128, 128, 64}, 16000), 1);
  EXPECT_EQ(waves({16384, 16384, 64}, 1), 1);
}

TEST(GemmPlan, ATileWithoutATimingIsEstimatedFromItsWork) {
  DeviceModel model = DeviceModel::of(fake_h100().device());
  model.timings.tiles.clear();
  const GemmDesc desc = describe(DataType::f32, {8192, 8192, 8192});
  const double flops_per_us = 1000 * model.timings.tile_default_flops_per_ns * 132;
  const double expected_us = 2 * std::pow(8192, 3) / flops_per_us;
  EXPECT_NEAR(plan_of(desc, model, "KERNEL=fma ROWS=64 COLUMNS=64").cost, expected_us,
              0.05 * expected_us);
}

TEST(Divisor, DividesEveryKindOfNumberExactly) {
  constexpr unsigned largest = (1U << 31U) - 1;
  for (const unsigned by : {1U, 2U, 3U, 7U, 132U, 65535U, 65537U, (1U << 30U) + 1, largest}) {
    const unsigned last_multiple = largest / by * by;
    for (const unsigned number : {0U, 1U, by - 1, by, last_multiple - 1, last_multiple, largest}) {
      EXPECT_EQ(number / ops::Divisor(by), number / by) << number << " / " << by;
      EXPECT_EQ(number % ops::Divisor(by), number % by) << number << " % " << by;
    }
  }
}

TEST(OtherCards, TakeThePortableSplitWhereItsTensorCoresAreFastEnough) {
  const auto choice = [](const Card& card, const MatmulShape& shape) {
    return Matmul<float>(fake_gpu(card), shape).selection().variant().text("KERNEL");
  };
  const MatmulShape large{4096, 4096, 4096};
  const Card a100{"NVIDIA A100", 80, 108, 166912, 167936};
  EXPECT_EQ(choice(a100, large), "split_mma");
  EXPECT_EQ(choice({"NVIDIA L40S", 89, 142, 101376, 102400}, large), "split_mma");
  EXPECT_EQ(choice({"NVIDIA GeForce RTX 4090", 89, 128, 101376, 102400}, large), "fma");
  EXPECT_NE(choice(a100, {4096, 4096, 255}), "split_mma");  // It would not keep the bound.
}

TEST(OtherCards, TakeTheLargestFmaTileForALargeProduct) {
  const Context gpu = fake_gpu({"NVIDIA GeForce RTX 4090", 89, 128, 101376, 102400});
  for (const std::size_t side : {2048, 4096, 8192})
    EXPECT_EQ(Matmul<float>(gpu, {side, side, side}).name(), "fma f32 128x128");
}

TEST(OtherCards, GainFromFp64TensorCoresOnlyWhereThoseAreFaster) {
  const auto cost = [](const Card& card, std::string_view variant) {
    return plan_of(describe(DataType::f64, {4096, 4096, 4096}),
                   DeviceModel::of(fake_gpu(card).device()), variant)
        .cost;
  };
  const auto gain = [&](const Card& card) {
    return cost(card, "KERNEL=fma ROWS=64 COLUMNS=64") /
           cost(card, "KERNEL=mma ROWS=64 COLUMNS=64");
  };
  EXPECT_GT(gain({"NVIDIA A100", 80, 108, 166912, 167936}), 1.5);
  EXPECT_NEAR(gain({"NVIDIA L40S", 89, 142, 101376, 102400}), 1, 0.1);
}

using TunedLayouts = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(TunedLayouts);

TEST_P(TunedLayouts, PreferTheirOwnWinnerThenThePlainOneThenAnyOther) {
  const MatmulShape plain{20, 30, 40};
  const MatmulShape transposed{20, 30, 40, false, true};
  const Blas blas(gpu());
  const auto measured = blas.tune<float>(transposed, {.repeats = 1}).winner;
  ASSERT_TRUE(measured);
  EXPECT_EQ(measured->family, "matmul f32 NT");
  EXPECT_EQ(blas.plan<float>(transposed).selection().selected_by(), SelectedBy::tuning);
  EXPECT_EQ(blas.plan<float>(plain).selection().selected_by(), SelectedBy::tuning);

  TuningResults tuning;
  TuningWinner winner = *measured;
  const Variant own = Variant::parse("KERNEL=fma REAL=float ROWS=32 COLUMNS=32");
  const Variant shared = Variant::parse("KERNEL=fma REAL=float ROWS=64 COLUMNS=64");
  winner.variant = own;
  tuning.add(winner);
  winner.family = "matmul f32";
  winner.variant = shared;
  tuning.add(winner);
  const Blas tuned(gpu(), {.tuning = tuning});
  EXPECT_EQ(tuned.plan<float>(transposed).selection().variant(), own);
  EXPECT_EQ(tuned.plan<float>(plain).selection().variant(), shared);
  EXPECT_EQ(tuned.plan<float>({20, 30, 40, true}).selection().variant(), shared);

  // A winner that the options exclude does not hide the next one.
  const Blas narrowed(gpu(), {.variant = {{"KERNEL", "fma"}, {"ROWS", 64}}, .tuning = tuning});
  EXPECT_EQ(narrowed.plan<float>(transposed).selection().selected_by(), SelectedBy::tuning);
}

using BlasTuning = OnEmulator;

// The leaders are timed in turns. A workspace that was replaced at each turn would be timed too.
TEST_F(BlasTuning, KeepsTheWorkspaceBetweenTheRunsOfVariants) {
  std::vector<std::size_t> free_bytes;
  TuneOptions options{.repeats = 2};
  options.before_run = [&](const Variant&) { free_bytes.push_back(gpu().memory().free_bytes); };
  Blas(gpu(), {.kernel = MatmulKernel::fma}).tune<float>({8, 8, 1500}, options);
  EXPECT_LT(free_bytes.back(), free_bytes.front());
  EXPECT_TRUE(std::ranges::is_sorted(free_bytes, std::greater()));
}

TEST(BlasPlans, ARepeatedShapeAtAnotherAlignmentAllocatesNothing) {
  const Context gpu = fake_h100();
  const Blas blas(gpu);
  const MatmulShape shape{256, 20000, 128};
  const auto a = gpu.allocate<float>(shape.m * shape.k + 1);
  const auto b = gpu.allocate<float>(shape.k * shape.n + 1);
  const auto c = gpu.allocate<float>(shape.m * shape.n);
  const auto call = [&](std::size_t a_offset, std::size_t b_offset) {
    blas.matmul(shape, a.subview(a_offset, a.size() - 1), b.subview(b_offset, b.size() - 1), c);
  };
  call(0, 1);
  const std::size_t before = bench::allocation_count();
  call(1, 1);
  EXPECT_EQ(bench::allocation_count(), before);
}

// Braces for the context must not also match a private constructor.
static_assert(std::same_as<decltype(Matmul<float>({}, MatmulShape{})), Matmul<float>>);

}  // namespace
}  // namespace ptxrt::test
