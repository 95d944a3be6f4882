#pragma once

#include <memory>

#include "sanitizer/shadow_page.hpp"

namespace ptxrt::emulator {

/// The part of the sanitizer that the clusters of a launch share, on any host thread.
class LaunchSanitizer {
 public:
  struct GlobalPage {
    std::mutex mutex;
    ShadowPage shadow;
  };

  Releases& releases() { return releases_; }

  /// The page of global memory with this number. Null for a new one once the shadow has 2 GiB.
  GlobalPage* page(Address number);
  void note_growth(std::size_t host_bytes) { host_bytes_ += host_bytes; }

  /// By number. Only for use once the launch has ended.
  [[nodiscard]] const std::map<Address, GlobalPage>& pages() const { return pages_; }

  /// Notes that a thread has executed griddepcontrol.wait.
  void note_dependency_wait() { waited_ = true; }
  [[nodiscard]] bool waited_for_dependencies() const { return waited_; }

 private:
  Releases releases_;
  std::mutex mutex_;
  std::map<Address, GlobalPage> pages_;
  std::atomic<std::size_t> host_bytes_ = 0;
  std::atomic<bool> waited_ = false;
};

[[gnu::noinline]] inline LaunchSanitizer::GlobalPage* LaunchSanitizer::page(Address number) {
  constexpr std::size_t most_host_bytes = std::size_t{2} << 30U;
  const std::lock_guard lock(mutex_);
  return host_bytes_ < most_host_bytes || pages_.contains(number) ? &pages_[number] : nullptr;
}

}  // namespace ptxrt::emulator
