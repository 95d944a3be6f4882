// Stream capture, and the calls that it forbids.
#include <algorithm>
#include <set>

#include "api/streams.hpp"

namespace ptxrt::emulator {
namespace {

constinit thread_local CUstreamCaptureMode thread_capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

/// Invalidates each capture that meets `forbids`, and throws if there was one.
template <class Forbids>
void invalidate_captures(const Context& context, CUresult result, const char* reason,
                         Forbids forbids) {
  bool any = false;
  for (const auto& capture : context.captures) {
    if (forbids(*capture)) capture->invalidated = any = true;
  }
  if (any) throw Failure(result, reason);
}

/// Whether the capture's first stream waits for the latest work of all the others.
bool is_joined(const Capture& capture, Graph& graph) {
  std::set<CUgraphNode> awaited;
  for (Nodes pending = capture.dependencies.at(capture.origin); !pending.empty();) {
    CUgraphNode node = pending.back();
    pending.pop_back();
    if (awaited.insert(node).second)
      std::ranges::copy(graph.at(node).dependencies, std::back_inserter(pending));
  }
  return std::ranges::all_of(capture.dependencies, [&](const auto& stream) {
    return std::ranges::all_of(stream.second, [&](auto node) { return awaited.contains(node); });
  });
}

void require_capturable(const Context& context, CUstream handle, CUstreamCaptureMode mode) {
  const Stream* stream = find_stream(context, handle);
  require_valid(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, "there is no such capture mode");
  if (stream == nullptr)
    throw Failure(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a default stream cannot be captured");
  if (stream->is_capturing())
    throw Failure(CUDA_ERROR_ILLEGAL_STATE, "the stream is being captured already");
}

constexpr const char* implicit_wait = "the legacy stream would wait for a stream that is captured";

}  // namespace

Capture* capture_of(const Context& context, CUstream handle) {
  const Stream* stream = find_stream(context, handle);
  if (stream == nullptr && handle != CU_STREAM_PER_THREAD) {
    invalidate_captures(context, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, implicit_wait,
                        [](const Capture& capture) { return capture.has_blocking_stream; });
  }
  if (stream == nullptr || !stream->is_capturing()) return nullptr;
  if (stream->capture->invalidated) throw Failure(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "");
  return stream->capture.get();
}

void join_capture(const Context& context, CUstream handle, const std::shared_ptr<Capture>& capture,
                  const Nodes& dependencies) {
  Stream* stream = find_stream(context, handle);
  if (stream == nullptr || (stream->is_capturing() && stream->capture != capture)) {
    capture->invalidated = true;
    throw Failure(
        stream == nullptr ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : CUDA_ERROR_STREAM_CAPTURE_MERGE,
        "");
  }
  stream->capture = capture;
  if (stream->flags != CU_STREAM_NON_BLOCKING) capture->has_blocking_stream = true;
  Nodes& own = capture->dependencies[handle];
  for (CUgraphNode node : dependencies) {
    if (std::ranges::count(own, node) == 0) own.push_back(node);
  }
}

void capture_into(Context& context, CUstream handle, CUgraph graph, CUstreamCaptureMode mode) {
  require_capturable(context, handle, mode);
  const Capture capture{new_id(), graph, handle, mode, std::this_thread::get_id()};
  join_capture(context, handle, context.captures.emplace_back(std::make_shared<Capture>(capture)),
               {});
}

void add_to_capture(Context& context, Capture& capture, CUstream handle, Operation operation) {
  Nodes& latest = capture.dependencies.at(handle);
  latest = {context.graphs.at(capture.graph).add(std::move(operation), latest)};
}

void refuse_if_captured(const Context& context, CUstream handle, const char* what) {
  Capture* capture = capture_of(context, handle);
  if (capture == nullptr) return;
  capture->invalidated = true;
  throw Failure(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                support::format("{} cannot be captured", what));
}

void refuse_if_capturing(const Context& context) {
  invalidate_captures(context, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                      "the context cannot be waited for while a stream is captured",
                      [](const Capture&) { return true; });
}

void refuse_if_unsafe_in_capture(const Context& context) {
  if (thread_capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  invalidate_captures(context, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                      "only the relaxed capture mode allows this call", [](const Capture& capture) {
                        if (capture.thread == std::this_thread::get_id())
                          return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
                        return capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                               thread_capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
                      });
}

void api::begin_capture(CUstream handle, CUstreamCaptureMode mode) {
  const LockedContext context;
  require_capturable(*context, handle, mode);
  capture_into(*context, handle, context->graphs.add(), mode);
}

void api::exchange_capture_mode(CUstreamCaptureMode* mode) {
  require_valid(deref(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED, "there is no such capture mode");
  std::swap(*mode, thread_capture_mode);
}

void api::end_capture(CUstream handle, CUgraph* graph) {
  const LockedContext context(AfterFault::works);
  const Stream* stream = find_stream(*context, handle);
  if (stream == nullptr || !stream->is_capturing())
    throw Failure(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
  Capture& capture = *stream->capture;
  if (capture.origin != handle)
    throw Failure(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream");
  if (capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
      capture.thread != std::this_thread::get_id())
    throw Failure(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "the capture began on another thread");

  capture.ended = true;
  std::erase(context->captures, stream->capture);
  const bool is_whole =
      !capture.invalidated && is_joined(capture, context->graphs.at(capture.graph));
  if (graph != nullptr) *graph = is_whole ? capture.graph : nullptr;
  if (is_whole) return;
  context->graphs.remove(capture.graph);
  throw Failure(capture.invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                                    : CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
                "");
}

void api::capture_info(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                       CUgraph* graph, const CUgraphNode** nodes, std::size_t* node_count) {
  const LockedContext context;
  const Stream* stream = find_stream(*context, handle);
  deref(status) = CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream == nullptr && handle != CU_STREAM_PER_THREAD &&
      std::ranges::any_of(context->captures, &Capture::has_blocking_stream))
    throw Failure(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, implicit_wait);
  if (stream == nullptr || !stream->is_capturing()) return;
  const Capture& capture = *stream->capture;
  *status =
      capture.invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  const Nodes& latest = capture.dependencies.at(handle);
  if (id != nullptr) *id = capture.id;
  if (graph != nullptr) *graph = capture.graph;
  if (nodes != nullptr) *nodes = latest.data();
  if (node_count != nullptr) *node_count = latest.size();
}

}  // namespace ptxrt::emulator
