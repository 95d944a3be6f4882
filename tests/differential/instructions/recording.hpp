// Results that a GPU gave, kept so that machines without one can test the emulator against them.
#pragma once

#include <filesystem>
#include <map>

#include "differential/instructions/samples.hpp"
#include "ptxrt/device.hpp"

namespace ptxrt::test {

/// By a form's label: the digest of its results if it is exact, and else the results themselves.
using Recording = std::map<std::string, Values>;

std::uint64_t digest_of(const Values& results);

Recording read_recording(const std::filesystem::path& file);
void write_recording(const std::filesystem::path& file, const Recording& recording,
                     const Device& gpu);

}  // namespace ptxrt::test
