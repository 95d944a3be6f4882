#include "context/captures.hpp"

#include <algorithm>

namespace ptxrt::detail {

void CaptureRegistry::begin(GraphCapture& capture, const std::function<void()>& start) {
  const std::lock_guard transition(transition_mutex_);
  const std::lock_guard lock(mutex_);
  captures_.reserve(captures_.size() + 1);
  start();
  captures_.push_back(&capture);
  any_ = true;
}

void CaptureRegistry::end(const GraphCapture& capture) {
  {
    const std::lock_guard transition(transition_mutex_);
    const std::lock_guard lock(mutex_);
    std::erase(captures_, &capture);
    any_ = !captures_.empty();
  }
  ended_.notify_all();
}

CUstream CaptureRegistry::of_this_thread() const {
  if (!any()) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find(captures_, std::this_thread::get_id(), &GraphCapture::thread);
  return found != captures_.end() ? (*found)->stream : nullptr;
}

void CaptureRegistry::update(cuuint64_t id, const std::function<void(GraphCapture&)>& change) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(captures_, id, &GraphCapture::id);
  if (found != captures_.end()) change(**found);
}

void CaptureRegistry::run_when_none(const std::function<void()>& action) {
  const support::ForkGuard waiting;
  std::shared_lock transition(transition_mutex_);
  ended_.wait(transition, [this] { return !any(); });
  action();
}

}  // namespace ptxrt::detail
