// The graphs that are being captured in a context.
#pragma once

#include <cuda.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <thread>

#include "ptxrt/function.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

struct CapturedKernel {
  Function function;
  LaunchConfig config;
  CUgraphNode node;
  std::vector<Region> memory;  ///< Its arguments'.
};

/// All that a graph must keep alive.
struct Recording {
  CUstream stream = nullptr;
  cuuint64_t id = 0;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<CapturedKernel> kernels{};
  std::vector<Region> memory{};
  bool has_priorities = false;
};

class Captures {
 public:
  [[nodiscard]] bool any() const { return any_.load(std::memory_order_relaxed); }

  /// `start` begins the capture and sets the recording's id.
  void begin(Recording& recording, const std::function<void()>& start);
  void end(const Recording& recording);

  /// The stream that the calling thread is capturing, or null.
  [[nodiscard]] CUstream of_this_thread() const;

  /// Lets `change` add to the recording with this id, if it is one of ours.
  void update(cuuint64_t id, const std::function<void(Recording&)>& change);

  /// Waits for other threads' captures to end, and keeps new ones out during `action`. That is for
  /// cuCtxSynchronize, which would invalidate them.
  void run_when_none(const std::function<void()>& action);

 private:
  std::atomic<bool> any_ = false;
  support::SharedMutex gate_;  ///< Held alone to begin or to end a capture.
  std::condition_variable_any ended_;

  mutable support::Mutex mutex_;
  std::vector<Recording*> recordings_;
};

}  // namespace ptxrt::detail
