// Whole kernels give the same results on the emulator as on a GPU. To record a GPU's results anew:
//
//   PTXRT_RECORD=1 whole_kernel_tests --gtest_filter='WholeKernelOnGpu.MatchesTheRecording/*'
#include "common/devices.hpp"
#include "differential/kernels/comparison.hpp"
#include "differential/kernels/execution.hpp"
#include "differential/kernels/recording.hpp"
#include "support/format.hpp"

namespace ptxrt::test::whole {
namespace {

/// The cases' kernels are correct, so they also show that the sanitizer raises no false alarm.
Context emulator_under_test(const Case& test_case) {
  return Context(
      Device::emulator({.arch = test_case.needs_hopper ? 90 : 80, .sanitize = true, .threads = 3}));
}

struct BuiltCase {
  Case test_case;
  Build build;
};

std::ostream& operator<<(std::ostream& out, const BuiltCase& built) {
  return out << built.test_case.name() << (built.build == Build::debug ? "_debug" : "");
}

std::vector<BuiltCase> all_builds() {
  std::vector<BuiltCase> builds;
  for (const Case& test_case : all_cases()) {
    builds.push_back({test_case, Build::optimised});
    if (test_case.is_cuda() && !test_case.heavy_headers)
      builds.push_back({test_case, Build::debug});
  }
  return builds;
}

class WholeKernel : public WithContext, public testing::WithParamInterface<BuiltCase> {
 protected:
  void SetUp() override {
    const auto& [test_case, build] = GetParam();
    if (nvrtc_info().version < test_case.oldest_toolkit)
      GTEST_SKIP() << "needs the headers of CUDA " << to_string(test_case.oldest_toolkit);
    ptx_ = ptx_of(test_case, build);
    if (!ptx_) GTEST_SKIP() << "PTXRT_KERNEL_PTX_DIR has no PTX for this case";
  }

  [[nodiscard]] std::vector<Output> run_on(const Context& context) const {
    auto outputs = outputs_of(GetParam().test_case, ptx_.value(), context);
    EXPECT_FALSE(outputs.empty());
    for (const Output& output : outputs) EXPECT_TRUE(is_informative(output));
    return outputs;
  }

  // One recording serves every build and compiler, since the source alone fixes the results.
  static std::filesystem::path recording_file() {
    return suite_dir() / "recorded" / (GetParam().test_case.name() + ".txt");
  }

 private:
  std::optional<Image> ptx_;
};

class WholeKernelOnGpu : public WholeKernel {
 protected:
  void SetUp() override {
    open(Where::gpu);
    if (IsSkipped() || HasFailure()) return;
    if (GetParam().test_case.needs_hopper && !gpu().device().has(Feature::wgmma))
      GTEST_SKIP() << "needs sm_90";
    WholeKernel::SetUp();
  }

  void record(const std::vector<Output>& outputs) const {
    const Device device = gpu().device();
    const auto origin =
        support::format("{}, driver for CUDA {}, {}", to_string(device),
                        to_string(device.properties().driver), to_string(nvrtc_info()));
    support::write_file(recording_file(), to_recording(outputs, origin));
  }
};

TEST_P(WholeKernel, MatchesTheRecording) {
  const auto outputs = run_on(emulator_under_test(GetParam().test_case));
  EXPECT_TRUE(matches_recording(outputs, support::read_file(recording_file())));
}

TEST_P(WholeKernelOnGpu, MatchesTheRecording) {
  const auto outputs = run_on(gpu());
  if (support::environment("PTXRT_RECORD") && GetParam().build == Build::optimised && !HasFailure())
    record(outputs);
  EXPECT_TRUE(matches_recording(outputs, support::read_file(recording_file())));
}

TEST_P(WholeKernelOnGpu, MatchesTheEmulator) {
  const auto expected = run_on(gpu());
  const auto actual = run_on(emulator_under_test(GetParam().test_case));
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(agrees(actual[i], expected[i]));
}

INSTANTIATE_TEST_SUITE_P(, WholeKernel, testing::ValuesIn(all_builds()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, WholeKernelOnGpu, testing::ValuesIn(all_builds()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ptxrt::test::whole
