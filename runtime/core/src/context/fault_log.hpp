#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <set>
#include <string>

#include "support/fork.hpp"

namespace ptxrt::detail {

/// A context's latest launches, and its first fault. The driver reports a fault at some later call,
/// and does not say which kernel caused it.
class FaultLog {
 public:
  /// A copy of a kernel's name that lasts as long as the log, and so outlives the kernel's module.
  const std::string* intern(std::string name);

  /// Records a launch without a lock. Threads that race here may lose an entry, which is better
  /// than making every launch wait.
  void note_launch(const std::string* name) noexcept {
    const std::size_t count = count_.load(std::memory_order_relaxed);
    latest_[count % latest_.size()].store(name, std::memory_order_relaxed);
    count_.store(count + 1, std::memory_order_relaxed);
  }

  /// Records `fault` with the latest launches, unless a fault is recorded already. Returns whether
  /// `fault` is the first.
  bool note_fault(const std::string& fault);

  [[nodiscard]] std::optional<std::string> first() const;

 private:
  std::array<std::atomic<const std::string*>, 8> latest_{};
  std::atomic<std::size_t> count_ = 0;

  mutable support::Mutex mutex_;
  std::set<std::string> names_;
  std::optional<std::string> first_;
};

}  // namespace ptxrt::detail
