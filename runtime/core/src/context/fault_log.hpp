#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <set>
#include <string>

#include "support/fork.hpp"

namespace ptxrt::detail {

/// A context's latest launches, and its first fault. The driver reports a fault at some later call,
/// and does not say whose it is.
class FaultLog {
 public:
  /// A copy of `name` that lasts as long as this, and so beyond its module.
  const std::string* keep(std::string name);

  /// Threads that race here may lose an entry, which is better than making every launch wait.
  void note_launch(const std::string* name) noexcept {
    const std::size_t count = count_.load(std::memory_order_relaxed);
    latest_[count % latest_.size()].store(name, std::memory_order_relaxed);
    count_.store(count + 1, std::memory_order_relaxed);
  }

  /// Remembers `fault` with the latest launches, unless there was an earlier one. Returns whether
  /// this is the first.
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
