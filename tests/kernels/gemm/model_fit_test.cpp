// The fit behind ptxrt-fit-model, on times that a known model makes up.
#include "common/common.hpp"
#include "fit.hpp"
#include "gemm/src/manifest.hpp"
#include "kernels/fake_gpu.hpp"
#include "support/files.hpp"

namespace ptxrt::test {
namespace {

std::vector<ops::gemm::Sample> samples_from(const ops::DeviceModel& truth) {
  std::vector<ops::gemm::Sample> samples;
  for (const char* text : {"KERNEL=split COLUMNS=128", "KERNEL=mma ROWS=64 COLUMNS=64"}) {
    const Variant variant = Variant::parse(text);
    for (const std::size_t side : {100, 500, 2000, 6000}) {
      for (const std::size_t k : {64, 300, 1000}) {
        const auto desc = ops::gemm::describe(ops::DataType::f32, {side, side, k});
        samples.push_back(
            {desc, variant, ops::gemm::kernel_of(variant).plan(desc, truth, variant).cost});
      }
    }
  }
  return samples;
}

TEST(ModelFit, FindsTheTimingsOfASlowerDevice) {
  ops::DeviceModel model = ops::DeviceModel::of(fake_h100().device());
  ops::DeviceModel truth = model;
  truth.timings.fp16_narrow_chunk_us *= 3;
  for (ops::TileTiming& tile : truth.timings.tiles) tile.throughput_ns *= 2;
  const auto samples = samples_from(truth);

  model.timings.tiles.clear();
  EXPECT_GT(rms_log_error(model, samples), 0.3);
  model.timings = fit_timings(model, samples);
  EXPECT_LT(rms_log_error(model, samples), 0.05);
  EXPECT_NEAR(model.timings.fp16_narrow_chunk_us / truth.timings.fp16_narrow_chunk_us, 1, 0.15);
  EXPECT_EQ(model.timings.tiles.size(), 1);
  EXPECT_EQ(model.timings.thin_step_us, truth.timings.thin_step_us);  // No sample depends on it.
}

TEST(ModelFit, PrintsTheFileThatTheLibraryIsBuiltFrom) {
  EXPECT_EQ(ops::gemm::to_source(ops::DeviceModel::of(fake_h100().device()).timings),
            support::read_file(source_dir() / "kernels/common/src/h100_timings.inc"));
}

}  // namespace
}  // namespace ptxrt::test
