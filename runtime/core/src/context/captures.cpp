#include "context/captures.hpp"

#include <algorithm>

namespace ptxrt::detail {

void Captures::begin(Recording& recording, const std::function<void()>& start) {
  const std::lock_guard gate(gate_);
  const std::lock_guard lock(mutex_);
  recordings_.reserve(recordings_.size() + 1);
  start();
  recordings_.push_back(&recording);
  any_ = true;
}

void Captures::end(const Recording& recording) {
  {
    const std::lock_guard gate(gate_);
    const std::lock_guard lock(mutex_);
    std::erase(recordings_, &recording);
    any_ = !recordings_.empty();
  }
  ended_.notify_all();
}

CUstream Captures::of_this_thread() const {
  if (!any()) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(recordings_, std::this_thread::get_id(), &Recording::thread);
  return found != recordings_.end() ? (*found)->stream : nullptr;
}

void Captures::update(cuuint64_t id, const std::function<void(Recording&)>& change) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(recordings_, id, &Recording::id);
  if (found != recordings_.end()) change(**found);
}

void Captures::run_when_none(const std::function<void()>& action) {
  const support::ForkGuard waiting;
  std::shared_lock gate(gate_);
  ended_.wait(gate, [this] { return !any(); });
  action();
}

}  // namespace ptxrt::detail
