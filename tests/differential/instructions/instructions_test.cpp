// Holds each form of instruction on the emulator to a GPU, or to what a GPU once gave.
#include "common/devices.hpp"
#include "differential/instructions/batch.hpp"
#include "differential/instructions/bound.hpp"
#include "differential/instructions/recording.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

constexpr std::size_t live_samples = 32768;
constexpr std::size_t recorded_samples = 1536;

Context emulated_h100() { return Context(Device::emulator({.arch = 90})); }

/// The same code may be tried on registers of several sizes.
std::string label_of(const Form& form) { return form.code + " -> " + form.result; }

std::vector<Batch> recorded_batches(const InstructionFamily& family) {
  return batches_of(family.header, expand_forms(family.patterns), recorded_samples);
}

/// Which of an approximate form's results are kept: the first edge values, and some of the rest.
bool is_listed(std::size_t sample) { return sample < 24 || sample % 11 == 0; }

Values listed_of(const Values& results) {
  Values listed;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (is_listed(i)) listed.push_back(results[i]);
  }
  return listed;
}

Values with_listed(Values results, const Values& listed) {
  std::size_t next = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (is_listed(i)) results[i] = listed.at(next++);
  }
  return results;
}

Recording record(const InstructionFamily& family, const Context& context) {
  Recording recording;
  for (const Batch& batch : recorded_batches(family)) {
    const auto results = batch.run(context);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Form& form = batch.forms()[i];
      recording[label_of(form)] =
          is_approximate(form) ? listed_of(results[i]) : Values{digest_of(results[i])};
    }
  }
  return recording;
}

void expect_agreement(const Batch& batch, const Form& form, const Values& emulated,
                      const Values& real) {
  ASSERT_EQ(emulated.size(), real.size()) << form.code;
  if (emulated == real) return;
  const bool approximate = is_approximate(form);
  std::size_t wrong = 0;
  std::string examples;
  for (std::size_t i = 0; i < real.size(); ++i) {
    if (emulated[i] == real[i]) continue;
    if (approximate && within_bound(form, batch.operand(0, i), emulated[i], real[i])) continue;
    if (++wrong > 5) continue;
    examples += "\n ";
    for (std::size_t source = 0; source < form.sources.size(); ++source) {
      examples += support::format(" {:#x}", batch.operand(source, i));
    }
    examples += support::format(": emulator {:#x}, GPU {:#x}", emulated[i], real[i]);
  }
  EXPECT_EQ(wrong, 0U) << label_of(form) << examples;
}

std::string file_name_of(const InstructionFamily& family) {
  return std::string(family.name) + ".txt";
}

class Forms : public WithContext, public testing::WithParamInterface<InstructionFamily> {};

class FormsOnGpu : public Forms {
 protected:
  void SetUp() override {
    open(Where::gpu);
    if (IsSkipped() || HasFatalFailure()) return;
    if (gpu().device().arch().number < 90) GTEST_SKIP() << "some forms need sm_90";
  }
};

TEST_P(Forms, MatchTheRecording) {
  const Recording recording = read_recording(
      source_dir() / "tests/differential/instructions/recorded" / file_name_of(GetParam()));
  const Context emulator = emulated_h100();
  for (const Batch& batch : recorded_batches(GetParam())) {
    const auto results = batch.run(emulator);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Form& form = batch.forms()[i];
      const auto recorded = recording.find(label_of(form));
      ASSERT_TRUE(recorded != recording.end()) << label_of(form) << " has not been recorded";
      if (is_approximate(form)) {
        expect_agreement(batch, form, results[i], with_listed(results[i], recorded->second));
      } else {
        EXPECT_EQ(digest_of(results[i]), recorded->second.at(0)) << label_of(form);
      }
    }
  }
}

TEST_P(FormsOnGpu, MatchTheEmulator) {
  const InstructionFamily& family = GetParam();
  if (const auto folder = support::environment("PTXRT_RECORD_TO")) {
    write_recording(std::filesystem::path(*folder) / file_name_of(family), record(family, gpu()),
                    gpu().device());
  }
  const Context emulator = emulated_h100();
  for (const Batch& batch :
       batches_of(family.header, expand_forms(family.patterns), live_samples)) {
    const auto emulated = batch.run(emulator);
    const auto real = batch.run(gpu());
    for (std::size_t i = 0; i < real.size(); ++i) {
      expect_agreement(batch, batch.forms()[i], emulated[i], real[i]);
    }
  }
}

std::string family_name(const testing::TestParamInfo<InstructionFamily>& info) {
  return std::string(info.param.name);
}

auto each_family() {
  return testing::ValuesIn(instruction_families().begin(), instruction_families().end());
}

INSTANTIATE_TEST_SUITE_P(, Forms, each_family(), family_name);
INSTANTIATE_TEST_SUITE_P(, FormsOnGpu, each_family(), family_name);

TEST(UnsupportedForms, AreRefusedByName) {
  const Context emulator = emulated_h100();
  for (const Form& form : expand_forms(R"(
         vadd.u32.u32.u32{.sat d, a, b|.min d, a, b, c| d.h1, a, b, c}
         vmad.u32.u32.u32 d, a, b, c
         max.relu.s32 d, a, b
         fma.rn.oob.f16 d, a, b, c
         cvt.rn.satfinite.e4m3x2.f32 d:b16, a, b)")) {
    const Batch batch(InstructionFamily{}.header, {form}, Batch::block_threads);
    EXPECT_THAT(message_of([&] { return batch.run(emulator); }),
                HasSubstr("does not support " + form.code.substr(0, form.code.find(' '))));
  }
}

}  // namespace
}  // namespace ptxrt::test
