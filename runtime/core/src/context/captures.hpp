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
  std::vector<Region> memory;  ///< The buffers that the kernel's arguments use.
};

/// A stream capture's identity, and the kernels and memory that its graph must keep alive.
struct GraphCapture {
  CUstream stream = nullptr;
  cuuint64_t id = 0;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<CapturedKernel> kernels{};
  std::vector<Region> memory{};
  bool has_priorities = false;
};

class CaptureRegistry {
 public:
  [[nodiscard]] bool any() const { return any_.load(std::memory_order_relaxed); }

  /// Registers a capture. `start` calls cuStreamBeginCapture and sets `capture.id`.
  void begin(GraphCapture& capture, const std::function<void()>& start);
  void end(const GraphCapture& capture);

  /// The stream that the calling thread is capturing, or null.
  [[nodiscard]] CUstream of_this_thread() const;

  /// Calls `change` on the capture with this id. Does nothing for a capture that the host began.
  void update(cuuint64_t id, const std::function<void(GraphCapture&)>& change);

  /// Waits for other threads' captures to end, and blocks new ones during `action`.
  /// cuCtxSynchronize needs that, because it invalidates any capture in progress.
  void run_when_none(const std::function<void()>& action);

 private:
  std::atomic<bool> any_ = false;
  support::SharedMutex transition_mutex_;  ///< Held exclusively to begin or end a capture.
  std::condition_variable_any ended_;

  mutable support::Mutex mutex_;
  std::vector<GraphCapture*> captures_;
};

}  // namespace ptxrt::detail
