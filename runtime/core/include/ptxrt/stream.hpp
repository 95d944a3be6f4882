#pragma once

#include <functional>
#include <memory>

#include "ptxrt/native.hpp"

namespace ptxrt {

class Event;

struct StreamOptions {
  /// As cudaStreamNonBlocking. A blocking stream is ordered with CUDA's legacy default stream, and
  /// so with cudaMemcpy() and with an upload() or download() that names no stream.
  bool non_blocking = false;

  /// The stream's priority, from 0 up: blocks of a higher one are scheduled first. A value above
  /// the device's highest priority is clamped.
  int priority = 0;
};

/// A CUDA stream; see Context::create_stream(). Copies refer to the same stream.
class Stream {
 public:
  /// A placeholder for Context::default_stream() of whichever context receives it.
  Stream() = default;

  /// Waits for all work queued so far, and throws if a kernel faulted.
  void synchronize() const;

  /// Whether all work queued so far is done.
  [[nodiscard]] bool is_done() const;

  /// Makes later work on this stream wait for `event`, without blocking the host.
  void wait(const Event& event) const;

  /// Queues a host function, as cudaLaunchHostFunc: it runs after the stream's earlier work, and
  /// the later work waits for it. It runs on a thread of the driver's, and must make no CUDA call.
  /// What it throws is thrown again by the context's next wait. It is destroyed on a host thread,
  /// at the latest by a wait after it has run.
  void enqueue(std::function<void()> function) const;

  /// The priority as StreamOptions counts it, which is CUDA's own number negated.
  [[nodiscard]] int priority() const { return priority_; }

  [[nodiscard]] CUstream_st* native() const { return handle_; }

 private:
  friend detail::Access;
  Stream(std::shared_ptr<detail::ContextState> owner, CUstream_st* handle, int priority = 0)
      : state_(std::move(owner)), handle_(handle), priority_(priority) {}

  [[nodiscard]] detail::ContextState& context() const;

  std::shared_ptr<detail::ContextState> state_;  // Points to the context, and owns the stream.
  CUstream_st* handle_ = nullptr;
  int priority_ = 0;
};

struct EventOptions {
  bool timing = true;  ///< Events without timing are cheaper to record and to wait for.
};

/// A CUDA event; see Context::create_event(). Copies refer to the same event.
class Event {
 public:
  /// Records the event after the work that is queued on `stream` so far.
  void record(const Stream& stream = {}) const;

  /// Waits for the work before the event, and throws if a kernel faulted.
  void synchronize() const;

  [[nodiscard]] bool is_done() const;

  /// The device time from `start` to this event, after waiting for both. Both must have timing
  /// enabled, and have been recorded.
  [[nodiscard]] double elapsed_ms_since(const Event& start) const;

  [[nodiscard]] CUevent_st* native() const { return handle_; }

 private:
  friend detail::Access;
  Event(std::shared_ptr<detail::ContextState> owner, CUevent_st* handle)
      : state_(std::move(owner)), handle_(handle) {}

  std::shared_ptr<detail::ContextState> state_;  // Points to the context, and owns the event.
  CUevent_st* handle_;
};

}  // namespace ptxrt
