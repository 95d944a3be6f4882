#include "sanitizer/findings.hpp"

#include <cstdio>
#include <set>

#include "ptxrt/emulator_options.hpp"
#include "support/activity.hpp"
#include "support/files.hpp"
#include "support/fork.hpp"
#include "support/strings.hpp"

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

/// Several processes may append to the file.
void append_line(const std::string& path, const std::string& message) {
  const support::File file(std::fopen(path.c_str(), "ae"));
  const std::string line = support::replaced(message, "\n", " ") + '\n';
  if (!file || std::fputs(line.c_str(), file.get()) < 0 || std::fflush(file.get()) != 0)
    std::perror(("warning: cannot add the finding to " + path).c_str());
}

}  // namespace

void emulator::add_finding(const std::string& place, const std::string& message) {
  auto& [mutex, places, messages] = all_findings();
  const std::lock_guard lock(mutex);
  if (!places.insert(place).second) return;
  messages.push_back(message);
  support::clear_activity_line();
  static_cast<void>(std::fprintf(stderr, "sanitizer: %s\n", message.c_str()));
  if (const auto path = support::environment("PTXRT_EMULATOR_FINDINGS"))
    append_line(*path, message);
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
