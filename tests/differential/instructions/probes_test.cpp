// Compares tensor cores, TMA and textures on the emulator with an H100, or with an H100's recorded
// results.
#include "common/devices.hpp"
#include "differential/instructions/probe.hpp"
#include "differential/instructions/recording.hpp"

namespace ptxrt::test {
namespace {

/// The probes are correct, so they also show that the sanitizer raises no false alarm.
Context sanitizing_h100() { return Context(Device::emulator({.arch = 90, .sanitize = true})); }

class Probes : public WithContext, public testing::WithParamInterface<ProbeFamily> {
 protected:
  static std::string file_name() { return std::string(GetParam().name) + ".txt"; }
};

class ProbesOnGpu : public Probes {
 protected:
  void SetUp() override {
    open(Where::gpu);
    if (IsSkipped() || HasFatalFailure()) return;
    if (!gpu().device().has(Feature::wgmma)) GTEST_SKIP() << "needs sm_90";
  }
};

TEST_P(Probes, MatchTheRecording) {
  const Recording recording =
      read_recording(source_dir() / "tests/differential/instructions/recorded" / file_name());
  const Context emulator = sanitizing_h100();
  for (const auto& [label, run] : GetParam().probes()) {
    ASSERT_TRUE(recording.contains(label)) << label << " has not been recorded";
    EXPECT_EQ(digest_of(run(emulator)), recording.at(label).at(0)) << label;
  }
}

TEST_P(ProbesOnGpu, MatchTheEmulator) {
  const Context emulator = sanitizing_h100();
  Recording recording;
  for (const auto& [label, run] : GetParam().probes()) {
    const Values on_gpu = run(gpu());
    const Values emulated = run(emulator);
    recording[label] = {digest_of(on_gpu)};
    const auto [ours, theirs] = std::ranges::mismatch(emulated, on_gpu);
    if (ours == emulated.end()) continue;
    ADD_FAILURE() << label << ": word " << ours - emulated.begin() << " is " << std::hex << *ours
                  << ", but on the GPU " << *theirs;
  }
  if (const auto folder = support::environment("PTXRT_RECORD_TO"))
    write_recording(std::filesystem::path(*folder) / file_name(), recording, gpu().device());
}

constexpr auto probe_families = std::to_array<ProbeFamily>({
    {"mma", mma_probes},
    {"sparse_mma", sparse_mma_probes},
    {"wmma", wmma_probes},
    {"wgmma", wgmma_probes},
    {"matrix_moves", matrix_move_probes},
    {"tensor_loads", tensor_load_probes},
    {"tensor_stores", tensor_store_probes},
    {"im2col", im2col_probes},
    {"interleaved", interleaved_probes},
    {"textures", texture_probes},
    {"cube_maps", cube_map_probes},
    {"mipmaps", mipmap_probes},
    {"surfaces", surface_probes},
    {"fetch_forms", fetch_form_probes},
    {"surface_updates", surface_update_probes},
    {"size_queries", size_query_probes},
});

INSTANTIATE_TEST_SUITE_P(, Probes, testing::ValuesIn(probe_families),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, ProbesOnGpu, testing::ValuesIn(probe_families),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ptxrt::test
