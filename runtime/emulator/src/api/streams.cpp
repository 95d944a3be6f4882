// Streams and events. All work is done by the time it is queued, so their order matters only to
// a graph that is being captured, and to the sanitizer.
#include "api/streams.hpp"

#include <algorithm>
#include <chrono>

namespace ptxrt::emulator {
namespace {

using Clock = std::chrono::steady_clock;

struct Event {
  const Context* context;
  bool has_timing;
  std::optional<Clock::time_point> time{};  ///< Set if it was last recorded outside a capture.
  std::shared_ptr<Capture> capture{};       ///< Set if it was last recorded in one.
  Dependencies dependencies{};
  VectorClock state{};  ///< For the sanitizer: what comes before it.
};

// These tables serve all contexts: a stream can be asked for its context, and can wait for another
// context's event.
HandleTable<CUstream, Stream>& all_streams() {
  return support::singleton([] { return HandleTable<CUstream, Stream>("stream"); });
}

HandleTable<CUevent, Event>& all_events() {
  return support::singleton([] { return HandleTable<CUevent, Event>("event"); });
}

template <class Object>
Object& require_context(const Context& context, Object& object) {
  if (object.context == &context) return object;
  throw Failure(CUDA_ERROR_INVALID_HANDLE, "the stream or event belongs to another context");
}

/// Tells the sanitizer that the host has waited, and throws what that brings to light.
void host_waits(Context& context, const VectorClock& state) {
  context.check_streams([&](StreamCheck& check) { check.host_waits(state); });
  if (context.fault) throw Failure(*context.fault);
}

VectorClock state_of(Context& context, CUstream stream) {
  return context.stream_check ? context.stream_check->state_of(stream) : VectorClock{};
}

}  // namespace

void Stream::join(std::shared_ptr<Capture> joined) {
  capture = std::move(joined);
  dependencies.clear();
  latest_node = nullptr;
}

void Stream::add_node(GraphNode node) {
  capture->graph.push_back(std::move(node));
  dependencies[this] = ++capture->all_nodes[this];
  latest_node = std::bit_cast<CUgraphNode>(capture->graph.size());
}

Stream* find_stream(const Context& context, CUstream handle) {
  return driver::is_implicit(handle) ? nullptr
                                     : &require_context(context, all_streams().at(handle));
}

Stream* capturing_stream(const Context& context, CUstream handle) {
  Stream* stream = find_stream(context, handle);
  return stream != nullptr && stream->is_capturing() ? stream : nullptr;
}

void api::stream_create(CUstream* stream, unsigned flags, int priority) {
  constexpr int greatest_priority = -5;
  const LockedContext context;
  CUstream& created = deref(stream);
  require_valid(flags <= CU_STREAM_NON_BLOCKING, "there is no such stream flag");
  created = all_streams().add(Stream{&*context, std::clamp(priority, greatest_priority, 0)});
  if (context->stream_check)
    context->stream_check->add_stream(created, flags != CU_STREAM_NON_BLOCKING);
}

void api::stream_priority(CUstream stream, int* priority) {
  deref(priority) = driver::is_implicit(stream) ? 0 : all_streams().at(stream).priority;
}

void api::stream_context(CUstream stream, CUcontext* context) {
  deref(context) = driver::is_implicit(stream) ? LockedContext()->handle
                                               : all_streams().at(stream).context->handle;
}

void api::stream_destroy(CUstream stream) { all_streams().remove(stream); }

void api::stream_synchronize(CUstream stream) {
  const LockedContext context;
  find_stream(*context, stream);
  host_waits(*context, state_of(*context, stream));
}

void api::stream_query(CUstream stream) { stream_synchronize(stream); }

void api::stream_wait(CUstream handle, CUevent event_handle, unsigned flags) {
  const LockedContext context;
  Stream* stream = find_stream(*context, handle);
  const Event& event = all_events().at(event_handle);
  require_valid(flags <= CU_EVENT_WAIT_EXTERNAL, "there is no such wait flag");
  if (!event.capture || event.capture->ended) {
    if (event.time && stream != nullptr && stream->is_capturing())
      throw Failure(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "");
    // Another context's event may stand for any work of this one.
    context->check_streams([&](StreamCheck& check) {
      event.context == &*context ? check.stream_waits(handle, event.state)
                                 : check.host_waits_for_all();
    });
    return;
  }
  if (stream == nullptr) throw Failure(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "");
  if (stream->capture != event.capture) stream->join(event.capture);
  for (const auto& [other, count] : event.dependencies)
    stream->dependencies[other] = std::max(stream->dependencies[other], count);
}

void api::event_create(CUevent* event, unsigned flags) {
  constexpr unsigned known =
      CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
  const LockedContext context;
  CUevent& created = deref(event);
  require_valid((flags & ~known) == 0, "there is no such event flag");
  created = all_events().add(Event{&*context, (flags & CU_EVENT_DISABLE_TIMING) == 0});
}

void api::event_destroy(CUevent event) { all_events().remove(event); }

void api::event_record(CUevent handle, CUstream stream_handle) {
  const LockedContext context;
  Event& event = require_context(*context, all_events().at(handle));
  if (const Stream* stream = capturing_stream(*context, stream_handle)) {
    event = {event.context, event.has_timing, std::nullopt, stream->capture, stream->dependencies};
  } else {
    event = {event.context, event.has_timing, Clock::now()};
    event.state = state_of(*context, stream_handle);
  }
}

void api::event_synchronize(CUevent event) {
  const LockedContext context;
  const Event& awaited = all_events().at(event);
  if (awaited.context == &*context) host_waits(*context, awaited.state);
}

void api::event_query(CUevent event) { event_synchronize(event); }

void api::event_elapsed(float* elapsed_ms, CUevent first, CUevent second) {
  const LockedContext context;
  const Event& start = all_events().at(first);
  const Event& stop = all_events().at(second);
  if (!start.has_timing || !stop.has_timing || !start.time || !stop.time)
    throw Failure(CUDA_ERROR_INVALID_HANDLE, "");
  deref(elapsed_ms) = std::chrono::duration<float, std::milli>(*stop.time - *start.time).count();
}

}  // namespace ptxrt::emulator
