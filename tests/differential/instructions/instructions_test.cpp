// Compares each form of instruction on the emulator with a GPU, or with a GPU's recorded results.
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

/// A form's key in a recording. It has the result type, since one code may run on several widths.
std::string label_of(const Form& form) { return form.code + " -> " + form.result; }

std::vector<Batch> recorded_batches(const InstructionFamily& family) {
  return batches_of(family.header, expand_forms(family.patterns), recorded_samples);
}

/// Which of an approximate form's results are kept: the first edge values, and some of the rest.
bool is_recorded(std::size_t sample) { return sample < 24 || sample % 11 == 0; }

Values recorded_part(const Values& results) {
  Values recorded;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (is_recorded(i)) recorded.push_back(results[i]);
  }
  return recorded;
}

Values with_recorded_part(Values results, const Values& recorded) {
  std::size_t next = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (is_recorded(i)) results[i] = recorded.at(next++);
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
          is_approximate(form) ? recorded_part(results[i]) : Values{digest_of(results[i])};
    }
  }
  return recording;
}

void expect_agreement(const Batch& batch, const Form& form, const Values& emulated,
                      const Values& on_gpu) {
  ASSERT_EQ(emulated.size(), on_gpu.size()) << form.code;
  if (emulated == on_gpu) return;
  const bool approximate = is_approximate(form);
  std::size_t wrong = 0;
  std::string examples;
  for (std::size_t i = 0; i < on_gpu.size(); ++i) {
    if (emulated[i] == on_gpu[i]) continue;
    if (approximate && within_bound(form, batch.operand(0, i), emulated[i], on_gpu[i])) continue;
    if (++wrong > 5) continue;
    examples += "\n ";
    for (std::size_t source = 0; source < form.sources.size(); ++source) {
      examples += support::format(" {:#x}", batch.operand(source, i));
    }
    examples += support::format(": emulator {:#x}, GPU {:#x}", emulated[i], on_gpu[i]);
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
        expect_agreement(batch, form, results[i], with_recorded_part(results[i], recorded->second));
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
    const auto on_gpu = batch.run(gpu());
    for (std::size_t i = 0; i < on_gpu.size(); ++i) {
      expect_agreement(batch, batch.forms()[i], emulated[i], on_gpu[i]);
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
         add.rn.f32.f16 d, a:b16, b:b32
         max.f32 d, a, b, c)")) {
    const Batch batch(InstructionFamily{}.header, {form}, Batch::block_threads);
    EXPECT_THAT(message_of([&] { return batch.run(emulator); }),
                HasSubstr("does not support " + form.code.substr(0, form.code.find(' '))));
  }
}

}  // namespace
}  // namespace ptxrt::test
