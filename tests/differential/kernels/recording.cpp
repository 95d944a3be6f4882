#include "differential/kernels/recording.hpp"

#include <algorithm>
#include <sstream>

#include "differential/kernels/comparison.hpp"
#include "support/format.hpp"

namespace ptxrt::test::whole {
namespace {

// FNV-1a, a byte at a time, so that changes to two sign bits do not cancel.
std::uint64_t digest_of(const Output& output) {
  std::uint64_t digest = 0xcbf29ce484222325;
  for (const std::uint64_t element : output.elements)
    for (unsigned shift = 0; shift < 64; shift += 8)
      digest = (digest ^ ((element >> shift) & 0xffU)) * 0x100000001b3;
  return digest;
}

// One element from each of up to 128 equal stretches, and not at the same place in each, which
// would look at a single lane.
std::vector<std::size_t> sample_of(const Output& output) {
  const std::size_t count = output.elements.size();
  const std::size_t samples = std::min<std::size_t>(count, 128);
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < samples; ++i)
    indices.push_back(i * count / samples + i / 3 % (count / samples));
  return indices;
}

std::string heading_of(const Output& output) {
  return support::format("{} {}", output.array.name, output.elements.size());
}

std::string line_of(const Output& output) {
  std::string line = heading_of(output);
  if (!output.array.bound) return line + support::format(" {:016x}", digest_of(output));
  for (const std::size_t i : sample_of(output))
    line += support::format(" {:x}", output.elements[i]);
  return line;
}

testing::AssertionResult matches_line(const Output& output, const std::string& line) {
  const std::string heading = heading_of(output) + ' ';
  if (!line.starts_with(heading))
    return testing::AssertionFailure() << "the recording lacks \"" << heading << "...\"";
  if (!output.array.bound) {
    return testing::AssertionResult(line_of(output) == line)
           << "the digest is \"" << line_of(output) << "\", but the GPU's is \"" << line << '"';
  }

  std::istringstream words(line.substr(heading.size()));
  for (const std::size_t i : sample_of(output)) {
    std::uint64_t bits = 0;
    if (!(words >> std::hex >> bits))
      return testing::AssertionFailure() << "the recording of " << heading << "is cut short";
    if (auto result = element_agrees(output, i, bits); !result) return result;
  }
  return testing::AssertionSuccess();
}

}  // namespace

std::string to_recording(const std::vector<Output>& outputs, std::string_view origin) {
  std::string recording = support::format("# {}\n", origin);
  for (const Output& output : outputs) recording += line_of(output) + '\n';
  return recording;
}

testing::AssertionResult matches_recording(const std::vector<Output>& outputs,
                                           const std::string& recording) {
  std::istringstream lines(recording);
  std::string origin;
  std::getline(lines, origin);
  for (const Output& output : outputs) {
    std::string line;
    std::getline(lines, line);
    if (auto result = matches_line(output, line); !result) return result << '\n' << origin;
  }
  return testing::AssertionSuccess();
}

}  // namespace ptxrt::test::whole
