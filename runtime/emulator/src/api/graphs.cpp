// Building and running graphs.
#include <algorithm>
#include <set>

#include "api/kernel_launch.hpp"
#include "api/operations.hpp"

namespace ptxrt::emulator {
namespace {

/// The oldest node goes first among those whose dependencies have run.
Nodes topological_order(const Graph& graph) {
  std::map<CUgraphNode, std::size_t> waiting_for;
  std::multimap<CUgraphNode, CUgraphNode> dependents;
  std::set<CUgraphNode> ready;
  for (const auto& [handle, node] : graph.nodes) {
    waiting_for[handle] = node.dependencies.size();
    if (node.dependencies.empty()) ready.insert(handle);
    for (CUgraphNode dependency : node.dependencies) dependents.emplace(dependency, handle);
  }
  Nodes order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (auto [edge, end] = dependents.equal_range(order.back()); edge != end; ++edge) {
      if (--waiting_for[edge->second] == 0) ready.insert(edge->second);
    }
  }
  require_valid(order.size() == graph.nodes.size(), "the graph has a cycle");
  return order;
}

/// Shows a graph to the check of streams, as chains of nodes on streams of their own. The first
/// chain is on the stream that launches the graph.
class GraphBranches {
 public:
  GraphBranches(StreamCheck& check, CUstream stream, GraphLaunches& launches)
      : check_(check), launches_(launches), branches_{{stream}} {
    for (CUstream branch : launches.branches) branches_.push_back({branch});
    check.stream_waits(stream, launches.latest);
    check.begin(stream);  // No kernel of the graph may overlap one before it.
    start_ = check.state_of(stream);
  }

  /// Starts the operation of a node whose dependencies have all been started.
  void begin(CUgraphNode handle, const Nodes& dependencies) {
    auto branch = std::ranges::find_if(branches_, [&](const Branch& candidate) {
      return candidate.last == nullptr || std::ranges::count(dependencies, candidate.last) != 0;
    });
    // Past the limit, nodes share the last branch. That can hide a missing edge, but invents none.
    constexpr std::size_t max_branches = 64;
    if (branch == branches_.end() && branches_.size() == max_branches) --branch;
    if (branch == branches_.end()) {
      launches_.branches.push_back(check_.add_graph_branch(branches_.size() + 1));
      branch = branches_.insert(branch, {launches_.branches.back()});
    }
    branch->last = handle;
    check_.stream_waits(branch->stream, start_);
    for (CUgraphNode dependency : dependencies)
      check_.stream_waits(branch->stream, states_.at(dependency));
    check_.begin(branch->stream);
  }

  void end(CUgraphNode handle) { states_[handle] = check_.state_of_operation(); }

  /// Makes the launching stream wait for every branch.
  void join() {
    CUstream stream = branches_.front().stream;
    for (const Branch& branch : branches_) {
      check_.begin(branch.stream);  // Nor may a kernel after the graph overlap one of its own.
      check_.stream_waits(stream, check_.state_of(branch.stream));
    }
    launches_.latest = check_.state_of(stream);
  }

 private:
  struct Branch {
    CUstream stream;
    CUgraphNode last = nullptr;
  };

  StreamCheck& check_;
  GraphLaunches& launches_;
  std::vector<Branch> branches_;
  VectorClock start_;
  std::map<CUgraphNode, VectorClock> states_;
};

}  // namespace

GraphNode& Graph::at(CUgraphNode node) {
  const auto found = nodes.find(node);
  require_valid(found != nodes.end(), "the graph has no such node");
  return found->second;
}

CUgraphNode Graph::add(Operation operation, std::span<const CUgraphNode> dependencies) {
  std::set<CUgraphNode> seen;
  for (CUgraphNode dependency : dependencies) {
    at(dependency);
    require_valid(seen.insert(dependency).second, "a dependency is given twice");
  }
  GraphNode node{std::move(operation), {dependencies.begin(), dependencies.end()}};
  return nodes.emplace(new_handle<CUgraphNode>(), std::move(node)).first->first;
}

ExecutableGraph::ExecutableGraph(Graph graph, unsigned long long flags)
    : Graph(std::move(graph)), flags_(flags), order_(topological_order(*this)) {}

void ExecutableGraph::run(Context& context, CUstream stream) {
  std::optional<GraphBranches> branches;
  if (context.stream_check) branches.emplace(*context.stream_check, stream, launches_);
  for (CUgraphNode handle : order_) {
    GraphNode& node = at(handle);
    if (branches) branches->begin(handle, node.dependencies);
    const auto* allocation = node.operation.get_if<Allocation>();
    if (allocation != nullptr && (flags_ & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0)
      context.memory.try_free(allocation->address, AllocationKind::device);
    if (node.enabled && !context.fault) node.operation(context);
    if (branches) branches->end(handle);
  }
  if (branches) branches->join();
}

void api::graph_destroy(CUgraph graph) { LockedContext(AfterFault::works)->graphs.remove(graph); }

void api::graph_instantiate(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  const LockedContext context;
  CUgraphExec& instantiated = deref(executable);
  instantiated = context->executable_graphs.add(context->graphs.at(graph), flags);
}

void api::graph_exec_destroy(CUgraphExec executable) {
  const LockedContext context(AfterFault::works);
  for (CUstream branch : context->executable_graphs.at(executable).launches().branches)
    context->stream_check->remove_stream(branch);
  context->executable_graphs.remove(executable);
}

void api::graph_launch(CUgraphExec executable, CUstream stream) {
  const LockedContext context;
  ExecutableGraph& graph = context->executable_graphs.at(executable);
  refuse_if_captured(*context, stream, "a graph's launch");
  graph.run(*context, stream);
}

void api::graph_exec_set_kernel(CUgraphExec executable, CUgraphNode node,
                                const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const LockedContext context;
  auto& launch = context->executable_graphs.at(executable).at(node).operation.as<KernelLaunch>();
  launch = KernelLaunch(*context, deref(parameters), launch.shape());
}

}  // namespace ptxrt::emulator
