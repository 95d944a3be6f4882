// The process's list of what the sanitizer has found on devices with `keep_going`.
#pragma once

#include <string>

namespace ptxrt::emulator {

/// Lists a finding, and writes it to stderr and to the file that PTXRT_EMULATOR_FINDINGS names,
/// unless its `place` has been listed before.
void add_finding(const std::string& place, const std::string& message);

/// Writes a warning to stderr, unless it has been written before. It is no finding.
void warn_once(const std::string& message);

}  // namespace ptxrt::emulator
