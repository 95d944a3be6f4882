#include "differential/instructions/recording.hpp"

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {

std::uint64_t digest_of(const Values& results) {
  std::uint64_t state = 1;
  for (const std::uint64_t result : results) {
    state = (state ^ result) * 0x9E3779B97F4A7C15U;
    state ^= state >> 29U;
  }
  return state >> 32U;
}

Recording read_recording(const std::filesystem::path& file) {
  const std::string text = support::read_file(file);
  Recording recording;
  for (auto line : support::split(text, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    Values& values = recording[std::string(support::take_until(line, '='))];
    for (const auto word : support::split(support::trim(line), ' ')) {
      values.push_back(support::parse_number<std::uint64_t>(word, 16).value());
    }
  }
  return recording;
}

void write_recording(const std::filesystem::path& file, const Recording& recording,
                     const Device& gpu) {
  std::string text = support::format(
      "# From {}, with a driver for CUDA {}, by\n"
      "# PTXRT_RECORD_TO=tests/differential/instructions/recorded build/bin/instruction_tests "
      "--gtest_filter='*Gpu*'\n",
      to_string(gpu), to_string(gpu.properties().driver));
  const auto in_hex = [](std::uint64_t value) { return support::format("{:x}", value); };
  for (const auto& [label, values] : recording) {
    text += support::format("{}={}\n", label, support::join(values, " ", in_hex));
  }
  support::write_file(file, text);
}

}  // namespace ptxrt::test
