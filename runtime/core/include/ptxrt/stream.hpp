#pragma once

#include <memory>

#include "ptxrt/native.hpp"

namespace ptxrt {

class Event;

struct StreamOptions {
  /// A blocking stream is ordered with CUDA's legacy stream, and so with cudaMemcpy() and with
  /// upload() and download() when they are given no stream. A non-blocking one is not.
  bool non_blocking = false;

  /// From 0 up; blocks of a higher one start first. Beyond the device's highest, it is that.
  int priority = 0;
};

/// A queue of device work; see Context::create_stream(). Copies refer to the same queue.
class Stream {
 public:
  /// Stands for the default stream of whichever context it is used with.
  Stream() = default;

  /// Waits for all work queued so far, and throws if any of it faulted.
  void synchronize() const;

  /// Whether all work queued so far is done.
  [[nodiscard]] bool is_done() const;

  /// Makes later work on this stream wait for `event`, without blocking the host.
  void wait(const Event& event) const;

  /// As in StreamOptions, which is CUDA's own number with the sign changed.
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

/// A point in a stream; see Context::create_event(). Copies refer to the same event.
class Event {
 public:
  /// Moves the event to the current end of `stream`.
  void record(const Stream& stream = {}) const;

  /// Waits for the work before the event, and throws if any of it faulted.
  void synchronize() const;

  [[nodiscard]] bool is_done() const;

  /// Device time from `start` to this event. Waits for both.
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
