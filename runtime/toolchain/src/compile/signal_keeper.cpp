#include "compile/signal_keeper.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "support/fork.hpp"

namespace ptxrt::detail {
namespace {

const void* library_of(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

/// The host's latest handlers. Compiles share them, since one may start while another has the
/// library's handler in place.
class HostHandlers {
 public:
  /// Puts back those that the library has replaced, and notes any others. Returns whether the host
  /// has a handler at all.
  bool restore(const void* library) {
    const std::lock_guard lock(mutex_);
    for (Kept& kept : kept_) {
      struct sigaction now {};
      sigaction(kept.number, nullptr, &now);
      if (now.sa_handler == kept.action.sa_handler) continue;
      if (library_of(reinterpret_cast<const void*>(now.sa_handler)) == library) {
        sigaction(kept.number, &kept.action, nullptr);
      } else {
        kept.action = now;
      }
    }
    return std::ranges::any_of(kept_, [](const Kept& kept) {
      return kept.action.sa_handler != SIG_DFL && kept.action.sa_handler != SIG_IGN;
    });
  }

 private:
  struct Kept {
    int number;
    struct sigaction action {};
  };

  support::Mutex mutex_;
  std::array<Kept, 2> kept_{{{SIGINT}, {SIGTERM}}};
};

}  // namespace

SignalKeeper::SignalKeeper(const void* function) {
  HostHandlers& handlers = support::singleton([] { return HostHandlers(); });
  const void* library = library_of(function);
  if (library == nullptr || !handlers.restore(library)) return;
  // Where no thread can be started, the watcher is deferred and never runs.
  watcher_ = std::async([&handlers, library, ended = end_.get_future()] {
    while (ended.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout)
      handlers.restore(library);
    handlers.restore(library);
  });
}

SignalKeeper::~SignalKeeper() { end_.set_value(); }

}  // namespace ptxrt::detail
