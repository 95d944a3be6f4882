#include "ptxrt/graph.hpp"

#include "context/owned.hpp"
#include "launch/function_state.hpp"
#include "launch/submission.hpp"
#include "ptxrt/context.hpp"
#include "support/format.hpp"

namespace ptxrt {

using driver::Table;

struct detail::GraphState {
  explicit GraphState(const std::shared_ptr<ContextState>& context)
      : graph(context, &Table::graph_destroy, ReleaseMode::immediate),
        executable(context, &Table::graph_exec_destroy, ReleaseMode::immediate) {}

  [[nodiscard]] ContextState& context() const { return graph.context(); }

  CapturedKernel& kernel(std::size_t number) {
    if (number < capture.kernels.size()) return capture.kernels[number];
    throw Error(ErrorKind::usage,
                support::format("there is no kernel {} in a graph of {}, numbered from 0", number,
                                support::count_of(capture.kernels.size(), "kernel")));
  }

  /// Captures what `enqueue` queues, and returns the result of cuStreamEndCapture. The capture ends
  /// even if `enqueue` throws.
  CUresult record(const Stream& stream, const std::function<void(const Stream&)>& enqueue) {
    const support::ForkGuard capturing;  // Context::synchronize() waits for the capture's end.
    capture.stream = stream.native();
    context().captures().begin(capture, [this] {
      // Relaxed, so that this thread and others may go on allocating and loading.
      context().call(&Table::begin_capture, capture.stream, CU_STREAM_CAPTURE_MODE_RELAXED);
      CUstreamCaptureStatus status{};
      context().call(&Table::capture_info, capture.stream, &status, &capture.id, nullptr, nullptr,
                     nullptr);
    });
    const auto end = [this] {
      const CUresult result =
          context().try_call(&Table::end_capture, capture.stream, graph.receive());
      if (result != CUDA_SUCCESS) *graph.receive() = nullptr;
      context().captures().end(capture);
      return result;
    };
    try {
      enqueue(stream);
    } catch (...) {
      end();
      throw;
    }
    return end();
  }

  GraphCapture capture;
  Owned<CUgraph> graph;
  Owned<CUgraphExec> executable;
  const std::string* name = nullptr;
  support::Mutex mutex;  ///< The driver's graph objects are not thread-safe.
};

Graph::Graph(const Context& context, const std::function<void(const Stream&)>& enqueue)
    : state_(std::make_shared<detail::GraphState>(detail::Access::state(context))) {
  context.device().require(Feature::graphs);
  detail::ContextState& owner = state_->context();
  if (owner.captures().of_this_thread() != nullptr) {
    throw Error(ErrorKind::usage, "this thread is capturing a graph already");
  }
  owner.check(state_->record(context.create_stream({.non_blocking = true}), enqueue),
              "capturing a graph");

  const auto& kernels = state_->capture.kernels;
  const unsigned long long flags =
      state_->capture.has_priorities ? CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY : 0;
  owner.call(&Table::graph_instantiate, state_->executable.receive(), state_->graph.get(), flags);

  std::set<std::string> names;
  for (const auto& kernel : kernels) names.insert(*detail::Access::state(kernel.function)->name);
  state_->name = owner.faults().intern(support::format("graph [{}]", support::join(names, ", ")));
}

void Graph::launch(const Stream& stream) const {
  detail::ContextState& context = state_->context();
  const detail::Submission work(context, stream, {detail::Work::launch, *state_->name});
  if (work.is_captured()) {
    throw Error(ErrorKind::usage,
                "a graph cannot be launched inside another: capture its work again");
  }
  const std::lock_guard lock(state_->mutex);
  context.call(&Table::graph_launch, state_->executable.get(), work.stream());
  context.faults().note_launch(state_->name);
}

std::size_t Graph::kernel_count() const { return state_->capture.kernels.size(); }

Function Graph::kernel(std::size_t number) const { return state_->kernel(number).function; }

LaunchConfig Graph::config(std::size_t number) const {
  const std::lock_guard lock(state_->mutex);
  return state_->kernel(number).config;
}

void Graph::update(std::size_t number, const LaunchConfig& shape,
                   const ArgumentList& arguments) const {
  auto memory = detail::memory_of(arguments.arguments_, state_->context());
  const std::lock_guard lock(state_->mutex);
  detail::CapturedKernel& captured = state_->kernel(number);
  detail::FunctionState& function = *detail::Access::state(captured.function);
  if (!function.arguments.accepts(arguments.arguments_, function.context)) {
    function.arguments.refuse(arguments.arguments_, function.context, function.signature);
  }
  LaunchConfig config = captured.config;
  config.grid = shape.grid;
  config.block = shape.block;
  config.shared_bytes = shape.shared_bytes;
  captured.function.check(config);

  CUDA_KERNEL_NODE_PARAMS node{};
  node.func = function.handle;
  const auto parts = [](const Dim3& d) {
    return std::tuple(static_cast<unsigned>(d.x), static_cast<unsigned>(d.y),
                      static_cast<unsigned>(d.z));
  };
  std::tie(node.gridDimX, node.gridDimY, node.gridDimZ) = parts(config.grid);
  std::tie(node.blockDimX, node.blockDimY, node.blockDimZ) = parts(config.block);
  node.sharedMemBytes = static_cast<unsigned>(config.shared_bytes);
  node.kernelParams = const_cast<void**>(arguments.slots_.data());
  state_->context().call(&Table::graph_exec_set_kernel, state_->executable.get(), captured.node,
                         &node);
  captured.config = config;
  captured.memory.swap(memory);
}

CUgraphExec_st* Graph::native() const { return state_->executable.get(); }

}  // namespace ptxrt
