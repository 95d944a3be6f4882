// cuMemFree, cuMemFreeHost and cuModuleUnload wait for every stream of the context, and the first
// two stall the driver calls of all other threads meanwhile. A destructor must not do that, so it
// leaves the call here. Stream-ordered freeing is no way out: the host may have queued work on the
// memory in streams that ptxrt has never seen.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "support/fork.hpp"

namespace ptxrt::detail {

/// The memory that releasing an object gives back.
struct Footprint {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
};

class DeferredReleases {
 public:
  /// Past `limit_bytes`, giving memory back to the host program matters more than not waiting.
  explicit DeferredReleases(std::size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  /// Queues `release`, which must not throw. Returns whether the limit is now exceeded.
  bool add(std::function<void()> release, Footprint footprint);

  /// Carries out all releases, and waits for those that another thread is carrying out. If there
  /// are any, it calls `prepare` first.
  void flush(const std::function<void()>& prepare);

  /// The device memory that flush() would free.
  [[nodiscard]] std::size_t device_bytes() const;

 private:
  struct Batch {
    std::vector<std::function<void()>> releases{};
    std::size_t device_bytes = 0;
    std::size_t charged_bytes = 0;  ///< The bytes that count towards the limit.
  };

  const std::size_t limit_bytes_;
  support::Mutex flushing_;
  mutable support::Mutex mutex_;
  Batch pending_;
};

}  // namespace ptxrt::detail
