#include "sanitizer/findings.hpp"

#include <cstdio>
#include <set>

#include "ptxrt/emulator_options.hpp"
#include "support/activity.hpp"
#include "support/fork.hpp"

namespace ptxrt {
namespace {

struct Findings {
  support::Mutex mutex;
  std::set<std::string> places;
  std::vector<std::string> messages;
};

Findings& all_findings() {
  return support::singleton([] { return Findings{}; });
}

}  // namespace

void emulator::add_finding(const std::string& place, const std::string& message) {
  auto& [mutex, places, messages] = all_findings();
  const std::lock_guard lock(mutex);
  if (!places.insert(place).second) return;
  messages.push_back(message);
  support::clear_activity_line();
  static_cast<void>(std::fprintf(stderr, "sanitizer: %s\n", message.c_str()));
}

void emulator::warn_once(const std::string& message) {
  Findings& findings = all_findings();
  const std::lock_guard lock(findings.mutex);
  if (findings.places.insert(message).second)
    static_cast<void>(std::fprintf(stderr, "warning: %s\n", message.c_str()));
}

std::vector<std::string> sanitizer_findings() {
  Findings& findings = all_findings();
  const std::lock_guard lock(findings.mutex);
  return findings.messages;
}

}  // namespace ptxrt
