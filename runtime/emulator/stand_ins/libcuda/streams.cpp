// Per-thread default streams, and the calls on streams, events and captures that ptxrt does not
// use.
#include "api/streams.hpp"

#include <array>

#include "libcuda/bodies.hpp"
#include "libcuda/node_operations.hpp"

namespace ptxrt::emulator {
namespace {

/// The calling thread's own stream in the current context.
CUstream per_thread_stream() {
  struct Registry {
    support::Mutex mutex;
    std::map<std::pair<std::thread::id, std::uint64_t>, CUstream> streams;
  };
  Registry& registry = support::singleton([] { return Registry{}; });
  const std::uint64_t context_id = LockedContext(AfterFault::works)->id;
  const std::lock_guard lock(registry.mutex);
  CUstream& stream = registry.streams[{std::this_thread::get_id(), context_id}];
  if (stream == nullptr) api::stream_create(&stream, CU_STREAM_DEFAULT, 0);
  return stream;
}

struct StreamCallback {
  CUstream stream;
  CUstreamCallback function;
  void* data;
};

}  // namespace

CUstream resolve(CUstream stream) {
  if (stream == nullptr) stream = stand_in::default_stream;
  return stream == CU_STREAM_PER_THREAD ? per_thread_stream() : stream;
}

void api::stream_create_plain(CUstream* stream, unsigned flags) { stream_create(stream, flags, 0); }

void api::stream_flags(CUstream handle, unsigned* flags) {
  const LockedContext context;
  const Stream* stream = find_stream(*context, handle);
  deref(flags) = stream != nullptr ? stream->flags : unsigned{CU_STREAM_DEFAULT};
}

/// A handle is never used twice, so it serves as the id.
void api::stream_id(CUstream handle, unsigned long long* id) {
  const LockedContext context;
  deref(id) = find_stream(*context, handle) != nullptr ? std::bit_cast<std::uintptr_t>(handle)
                                                       : context->id;
}

void api::stream_device(CUstream stream, CUdevice* device) {
  CUcontext context = nullptr;
  stream_context(stream, &context);
  deref(device) = context_of(context).ordinal;
}

/// Each of these attributes is a hint about speed.
void api::set_stream_attribute(CUstream stream, CUstreamAttrID attribute,
                               const CUstreamAttrValue* value) {
  find_stream(*LockedContext(), stream);
  deref(value);
  constexpr std::array hints{CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
                             CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY,
                             CU_LAUNCH_ATTRIBUTE_PRIORITY, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
                             CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN};
  require_valid(std::ranges::count(hints, attribute) != 0, "a stream has no such attribute");
}

void api::add_callback(CUstream stream, CUstreamCallback function, void* data, unsigned flags) {
  require_valid(function != nullptr && flags == 0, "the function is null, or the flags are not 0");
  refuse_if_captured(*LockedContext(), stream, "a stream callback");
  StreamCallback callback{stream, function, data};  // It runs before this call returns.
  const auto call = [](void* pointer) {
    const auto& own = *static_cast<const StreamCallback*>(pointer);
    own.function(own.stream, CUDA_SUCCESS, own.data);
  };
  launch_host_function(stream, call, &callback);
}

/// In a capture, an external record or wait is a node of its own.
void api::event_record_with_flags(CUevent event, CUstream stream, unsigned flags) {
  require_valid(flags <= CU_EVENT_RECORD_EXTERNAL, "there is no such flag");
  if (flags == CU_EVENT_RECORD_DEFAULT) return event_record(event, stream);
  const LockedContext context;
  find_event(*context, event);
  if (capture_of(*context, stream) == nullptr)
    throw Failure(CUDA_ERROR_ILLEGAL_STATE, "only a capture takes an external event");
  enqueue(*context, stream, EventRecord{event});
}

void libcuda::stream_wait(CUstream stream, CUevent event, unsigned flags) {
  if (flags != CU_EVENT_WAIT_EXTERNAL) return api::stream_wait(stream, event, flags);
  const LockedContext context;
  find_event(*context, event);
  enqueue(*context, stream, EventWait{event});
}

void api::event_elapsed_2(float* elapsed_ms, CUevent first, CUevent second) {
  event_elapsed(elapsed_ms, first, second);
}

void api::is_capturing(CUstream stream, CUstreamCaptureStatus* status) {
  capture_info(stream, status, nullptr, nullptr, nullptr, nullptr);
}

// Every edge is a full dependency, which is the strongest kind. So edge data is never stored, and a
// null array of it stands for the default.

void api::capture_info_3(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                         CUgraph* graph, const CUgraphNode** nodes,
                         const CUgraphEdgeData_st** edges, std::size_t* count) {
  capture_info(stream, status, id, graph, nodes, count);
  if (edges != nullptr) *edges = nullptr;
}

void api::begin_capture_to_graph(CUstream stream, CUgraph graph, const CUgraphNode* nodes,
                                 const CUgraphEdgeData_st* /*edges*/, std::size_t count,
                                 CUstreamCaptureMode mode) {
  const LockedContext context;
  Graph& target = context->graphs.at(graph);
  const auto dependencies = array_argument(nodes, count);
  for (CUgraphNode node : dependencies) target.at(node);
  capture_into(*context, stream, graph, mode);
  join_capture(*context, stream, context->captures.back(),
               {dependencies.begin(), dependencies.end()});
}

void api::update_capture(CUstream stream, CUgraphNode* nodes, std::size_t count, unsigned flags) {
  const LockedContext context;
  require_valid(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES, "there is no such flag");
  Capture* capture = capture_of(*context, stream);
  if (capture == nullptr)
    throw Failure(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
  const auto given = array_argument(nodes, count);
  const Nodes dependencies(given.begin(), given.end());  // They may be the capture's own array.
  for (CUgraphNode node : dependencies) context->graphs.at(capture->graph).at(node);
  if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) capture->dependencies.at(stream).clear();
  join_capture(*context, stream, find_stream(*context, stream)->capture, dependencies);
}

void api::update_capture_2(CUstream stream, CUgraphNode* nodes, const CUgraphEdgeData_st* /*edges*/,
                           std::size_t count, unsigned flags) {
  update_capture(stream, nodes, count, flags);
}

}  // namespace ptxrt::emulator
