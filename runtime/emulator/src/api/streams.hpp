// Streams, events and stream capture.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <thread>
#include <utility>

#include "api/context.hpp"

namespace ptxrt::emulator {

/// A graph that is being captured, from one stream and those that have waited for it.
struct Capture {
  cuuint64_t id;
  CUgraph graph;
  CUstream origin;
  CUstreamCaptureMode mode;
  std::thread::id thread;

  /// For each stream that takes part, the dependencies of its next node.
  std::map<CUstream, Nodes> dependencies{};
  bool has_blocking_stream = false;  ///< The legacy stream would have to wait for such a stream.
  bool invalidated = false;
  bool ended = false;
};

struct Stream {
  const Context* context;
  int priority;
  unsigned flags;
  std::shared_ptr<Capture> capture{};

  [[nodiscard]] bool is_capturing() const { return capture && !capture->ended; }
};

struct Event {
  /// Records the event outside a capture.
  void record(VectorClock before) {
    *this = {context, has_timing, std::chrono::steady_clock::now(), {}, {}, std::move(before)};
  }

  const Context* context;
  bool has_timing;
  std::optional<std::chrono::steady_clock::time_point> time{};  ///< Unless recorded in a capture.
  std::shared_ptr<Capture> capture{};  ///< Set if it was last recorded in one.
  Nodes dependencies{};                ///< Its point in that capture.
  VectorClock state{};                 ///< For the sanitizer: what comes before it.
};

/// Null for the legacy and the per-thread stream. Throws CUDA_ERROR_INVALID_HANDLE for a handle
/// that is not a live stream of `context`.
Stream* find_stream(const Context& context, CUstream handle);

/// Throws as find_stream() does.
Event& find_event(const Context& context, CUevent handle);

void destroy_streams_and_events(const Context& context);

/// The capture that takes the stream's next operation; null if that operation is to run. Throws for
/// a capture that has been invalidated, and for a default stream that would wait for a capture.
Capture* capture_of(const Context& context, CUstream handle);

/// Makes a stream take part in a capture, unless it does, and gives it further dependencies.
void join_capture(const Context& context, CUstream handle, const std::shared_ptr<Capture>& capture,
                  const Nodes& dependencies);

/// Starts a capture that adds to an existing graph.
void capture_into(Context& context, CUstream handle, CUgraph graph, CUstreamCaptureMode mode);

// A call that a capture forbids fails, and invalidates the capture.

/// For a call, which `what` names, that cannot be captured on this stream.
void refuse_if_captured(const Context& context, CUstream handle, const char* what);

/// For a wait for the whole context.
void refuse_if_capturing(const Context& context);

/// For a call, such as an allocation, that only the relaxed capture mode allows.
void refuse_if_unsafe_in_capture(const Context& context);

/// Tells the sanitizer that the accesses from now on belong to the stream's next operation.
inline void begin_operation(Context& context, CUstream handle) {
  if (context.stream_check) context.stream_check->begin(handle);
}

/// Adds an operation to the graph, after the stream's earlier ones.
void add_to_capture(Context& context, Capture& capture, CUstream handle, Operation operation);

/// Runs an operation now, or adds it to the graph if the stream is being captured.
template <class Work>
void enqueue(Context& context, CUstream handle, Work work) {
  if (Capture* capture = capture_of(context, handle))
    return add_to_capture(context, *capture, handle, std::move(work));
  begin_operation(context, handle);
  work(context);
}

}  // namespace ptxrt::emulator
