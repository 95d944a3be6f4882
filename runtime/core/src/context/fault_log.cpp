#include "context/fault_log.hpp"

#include <vector>

#include "support/format.hpp"

namespace ptxrt::detail {

const std::string* FaultLog::intern(std::string name) {
  const std::lock_guard lock(mutex_);
  return &*names_.insert(std::move(name)).first;
}

bool FaultLog::note_fault(const std::string& fault) {
  const std::lock_guard lock(mutex_);
  if (first_) return false;

  using Run = std::pair<const std::string*, int>;
  std::vector<Run> runs;
  const std::size_t oldest = count_;
  for (std::size_t i = oldest; i != oldest + latest_.size(); ++i) {
    const std::string* name = latest_[i % latest_.size()];
    if (name == nullptr) continue;
    if (runs.empty() || runs.back().first != name) runs.emplace_back(name, 0);
    ++runs.back().second;
  }
  const auto launches = support::join(runs, ", ", [](const Run& run) {
    return run.second == 1 ? *run.first : support::format("{} ({} times)", *run.first, run.second);
  });
  first_ = fault + (runs.empty() ? "\n  ptxrt has launched nothing in this context"
                                 : "\n  launched before it, the latest last: " + launches);
  return true;
}

std::optional<std::string> FaultLog::first() const {
  const std::lock_guard lock(mutex_);
  return first_;
}

}  // namespace ptxrt::detail
