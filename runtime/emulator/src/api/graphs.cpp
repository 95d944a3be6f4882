// Stream capture and graphs.
#include "api/kernel_launch.hpp"
#include "api/streams.hpp"

namespace ptxrt::emulator {

void api::begin_capture(CUstream handle, CUstreamCaptureMode mode) {
  static constinit std::atomic<cuuint64_t> captures = 0;
  const LockedContext context;
  Stream* stream = find_stream(*context, handle);
  require_valid(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, "there is no such capture mode");
  if (stream == nullptr)
    throw Failure(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a default stream cannot be captured");
  if (stream->is_capturing())
    throw Failure(CUDA_ERROR_ILLEGAL_STATE, "the stream is being captured already");
  stream->join(std::make_shared<Capture>(Capture{++captures, stream}));
}

/// The capture mode is only stored: the emulator has no call that a capture forbids.
void api::exchange_capture_mode(CUstreamCaptureMode* mode) {
  static constinit thread_local CUstreamCaptureMode current = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::swap(deref(mode), current);
}

void api::end_capture(CUstream handle, CUgraph* graph) {
  const LockedContext context;
  const Stream* stream = capturing_stream(*context, handle);
  CUgraph& captured = deref(graph);
  if (stream == nullptr)
    throw Failure(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
  Capture& capture = *stream->capture;
  if (capture.origin != stream)
    throw Failure(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream");
  capture.ended = true;
  if (stream->dependencies != capture.all_nodes)
    throw Failure(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "");
  captured = context->graphs.add(std::move(capture.graph));
}

void api::capture_info(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                       CUgraph* graph, const CUgraphNode** nodes, std::size_t* node_count) {
  const LockedContext context;
  const Stream* stream = capturing_stream(*context, handle);
  deref(status) =
      stream != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream == nullptr) return;
  if (graph != nullptr)
    throw Failure(CUDA_ERROR_NOT_SUPPORTED, "a graph has no handle until its capture ends");
  if (id != nullptr) *id = stream->capture->id;
  if (nodes != nullptr) *nodes = &stream->latest_node;
  if (node_count != nullptr) *node_count = stream->latest_node != nullptr ? 1 : 0;
}

void api::graph_destroy(CUgraph graph) { LockedContext(AfterFault::works)->graphs.remove(graph); }

void api::graph_instantiate(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  const LockedContext context;
  CUgraphExec& instantiated = deref(executable);
  instantiated = context->executable_graphs.add(context->graphs.at(graph));
}

void api::graph_exec_destroy(CUgraphExec executable) {
  LockedContext(AfterFault::works)->executable_graphs.remove(executable);
}

void api::graph_launch(CUgraphExec executable, CUstream stream) {
  const LockedContext context;
  const Graph& graph = context->executable_graphs.at(executable);
  if (capturing_stream(*context, stream) != nullptr)
    throw Failure(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a graph's launch cannot be captured");
  // To the sanitizer a graph is one operation, which overlaps neither of its neighbours.
  const auto next_operation = [&](StreamCheck& check) { check.begin(stream); };
  context->check_streams(next_operation);
  enqueue(*context, stream, [&](Context& same) {
    for (const GraphNode& node : graph) {
      if (!same.fault) node.run(same);
    }
  });
  context->check_streams(next_operation);
}

void api::graph_exec_set_kernel(CUgraphExec executable, CUgraphNode node,
                                const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const LockedContext context;
  Graph& graph = context->executable_graphs.at(executable);
  const std::size_t index = std::bit_cast<std::size_t>(node) - 1;
  require_valid(index < graph.size() && graph[index].is_kernel,
                "the graph has no such kernel node");
  const CUDA_KERNEL_NODE_PARAMS& kernel = deref(parameters);
  LaunchShape shape = graph[index].run.target<KernelLaunch>()->shape();  // It keeps its attributes.
  shape.grid = {kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ};
  shape.block = {kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ};
  shape.dynamic_shared_bytes = kernel.sharedMemBytes;
  graph[index].run = KernelLaunch(*context, kernel.func, shape, kernel.kernelParams, kernel.extra);
}

}  // namespace ptxrt::emulator
