// The host functions that are queued in a context. The driver runs them on a thread of its own,
// where no CUDA call is allowed. Destroying one could make such calls, so that is left to the
// host's threads.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "support/fork.hpp"

namespace ptxrt::detail {

class HostFunctions {
 public:
  struct Call {
    Call(std::function<void()> work, HostFunctions& owner, bool in_graph)
        : function(std::move(work)), home(owner), repeats(in_graph) {}

    std::function<void()> function;
    HostFunctions& home;
    bool repeats;  ///< True in a graph, whose end sets `is_over`.
    std::atomic<bool> is_over = false;

    /// The CUhostFn, whose argument is a Call.
    static void run(void* call) noexcept;
  };

  /// Keeps a call until it is over.
  void keep(std::shared_ptr<Call> call);

  /// Destroys the calls that are over.
  void sweep();

  [[nodiscard]] bool any() const { return needs_attention_.load(std::memory_order_acquire); }

  /// After a wait: sweeps, and rethrows the first exception that a function has thrown since the
  /// last time. Costs one load where no function is queued.
  void finish() {
    if (any()) sweep_and_rethrow();
  }

 private:
  void sweep_and_rethrow();

  std::atomic<bool> needs_attention_ = false;
  support::Mutex mutex_;
  std::vector<std::shared_ptr<Call>> calls_;
  std::size_t sweep_at_ = 0;  ///< The number of calls at which keep() next sweeps.
  std::exception_ptr failure_;
};

}  // namespace ptxrt::detail
