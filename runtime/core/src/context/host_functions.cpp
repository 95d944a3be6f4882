#include "context/host_functions.hpp"

#include <utility>

namespace ptxrt::detail {

void HostFunctions::Call::run(void* call) noexcept {
  Call& self = *static_cast<Call*>(call);
  try {
    self.function();
  } catch (...) {
    const std::lock_guard lock(self.home.mutex_);
    if (!self.home.failure_) self.home.failure_ = std::current_exception();
    self.home.needs_attention_ = true;
  }
  if (!self.repeats) self.is_over = true;
}

void HostFunctions::keep(std::shared_ptr<Call> call) {
  std::unique_lock lock(mutex_);
  calls_.push_back(std::move(call));
  needs_attention_ = true;
  const bool is_due = calls_.size() > sweep_at_;
  lock.unlock();
  if (is_due) sweep();
}

void HostFunctions::sweep() {
  std::vector<std::shared_ptr<Call>> finished;  // Destroyed after the lock is released.
  const std::lock_guard lock(mutex_);
  for (auto& call : std::exchange(calls_, {}))
    (call->is_over ? finished : calls_).push_back(std::move(call));
  sweep_at_ = 2 * calls_.size();
  needs_attention_ = !calls_.empty() || failure_;
}

void HostFunctions::sweep_and_rethrow() {
  std::unique_lock lock(mutex_);
  const std::exception_ptr failure = std::exchange(failure_, nullptr);
  lock.unlock();
  sweep();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ptxrt::detail
