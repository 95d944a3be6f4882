// Streams and events. All work is done by the time it is queued, so their order matters only to
// a graph that is being captured, and to the sanitizer.
#include "api/streams.hpp"

#include <algorithm>

namespace ptxrt::emulator {
namespace {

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

void host_waits(Context& context, const Event& event) {
  event.context == &context ? host_waits(context, event.state)
                            : HostGuard::release_in_all_contexts();
}

VectorClock state_of(Context& context, CUstream stream) {
  return context.stream_check ? context.stream_check->state_of(stream) : VectorClock{};
}

/// An event of a capture that goes on stands for work that has not been launched.
const Event& launched_event(CUevent handle) {
  const Event& event = all_events().at(handle);
  if (event.capture && !event.capture->ended) throw Failure(CUDA_ERROR_CAPTURED_EVENT, "");
  return event;
}

}  // namespace

Stream* find_stream(const Context& context, CUstream handle) {
  return driver::is_implicit(handle) ? nullptr
                                     : &require_context(context, all_streams().at(handle));
}

Event& find_event(const Context& context, CUevent handle) {
  return require_context(context, all_events().at(handle));
}

void destroy_streams_and_events(const Context& context) {
  const auto is_owned = [&](const auto& object) { return object.context == &context; };
  all_streams().remove_if(is_owned);
  all_events().remove_if(is_owned);
}

void api::stream_create(CUstream* stream, unsigned flags, int priority) {
  const LockedContext context;
  CUstream& created = deref(stream);
  require_valid(flags <= CU_STREAM_NON_BLOCKING, "there is no such stream flag");
  created = all_streams().add(
      Stream{&*context, std::clamp(priority, greatest_stream_priority, 0), flags});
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

/// Destroying the first stream of a capture ends the capture.
void api::stream_destroy(CUstream handle) {
  Context& context = context_of(all_streams().at(handle).context->handle);
  const std::lock_guard lock(context.mutex);
  const Stream& stream = all_streams().at(handle);
  if (stream.is_capturing() && stream.capture->origin == handle) {
    stream.capture->ended = true;
    std::erase(context.captures, stream.capture);
  }
  all_streams().remove(handle);
  if (context.stream_check) context.stream_check->remove_stream(handle);
}

void api::stream_synchronize(CUstream stream) {
  const LockedContext context;
  refuse_if_captured(*context, stream, "a wait by the host");
  host_waits(*context, state_of(*context, stream));
}

void api::stream_query(CUstream stream) { stream_synchronize(stream); }

void api::stream_wait(CUstream handle, CUevent event_handle, unsigned flags) {
  const LockedContext context;
  const Event& event = all_events().at(event_handle);
  require_valid(flags <= CU_EVENT_WAIT_EXTERNAL, "there is no such wait flag");
  if (event.capture && !event.capture->ended)
    return join_capture(*context, handle, event.capture, event.dependencies);
  if (Capture* capture = capture_of(*context, handle)) {
    if (!event.time) return;
    capture->invalidated = true;
    throw Failure(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "");
  }
  // Another context's event may stand for any work of this one.
  if (event.context != &*context) HostGuard::release_in_all_contexts();
  context->check_streams([&](StreamCheck& check) {
    event.context == &*context ? check.stream_waits(handle, event.state)
                               : check.host_waits_for_all();
  });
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

void api::event_record(CUevent handle, CUstream stream) {
  const LockedContext context;
  Event& event = find_event(*context, handle);
  const Capture* capture = capture_of(*context, stream);
  if (capture == nullptr) return event.record(state_of(*context, stream));
  event = {event.context, event.has_timing, std::nullopt, find_stream(*context, stream)->capture,
           capture->dependencies.at(stream)};
}

void api::event_synchronize(CUevent event) {
  const LockedContext context;
  const Event& awaited = launched_event(event);
  host_waits(*context, awaited);
}

void api::event_query(CUevent event) { event_synchronize(event); }

void api::event_elapsed(float* elapsed_ms, CUevent first, CUevent second) {
  const LockedContext context;
  const Event& start = launched_event(first);
  const Event& stop = launched_event(second);
  if (!start.has_timing || !stop.has_timing || !start.time || !stop.time)
    throw Failure(CUDA_ERROR_INVALID_HANDLE, "");
  // A time shows that both events have happened.
  for (const Event* event : {&start, &stop}) host_waits(*context, *event);
  deref(elapsed_ms) = std::chrono::duration<float, std::milli>(*stop.time - *start.time).count();
}

}  // namespace ptxrt::emulator
