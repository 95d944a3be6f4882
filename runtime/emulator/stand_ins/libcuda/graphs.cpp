// The structure of graphs: their nodes and edges, clones, and updates of executable graphs.
#include "libcuda/graphs.hpp"

#include <cstring>

#include "libcuda/bodies.hpp"

namespace ptxrt::emulator {
namespace {

/// A call that lists nodes gives their number if `room` is null. Otherwise it fills `*count`
/// places, with nulls after the last node, and gives the number of nodes among them.
void list_nodes(const Nodes& nodes, CUgraphNode* room, std::size_t* count) {
  const std::size_t capacity = std::exchange(deref(count), nodes.size());
  if (room == nullptr) return;
  *count = std::min(capacity, nodes.size());
  std::fill(std::copy_n(nodes.begin(), *count, room), room + capacity, nullptr);
}

/// Every edge is a full dependency, whose 8 bytes of data are zeros.
void list_edge_data(CUgraphEdgeData_st* room, std::size_t count) {
  if (room != nullptr) std::memset(static_cast<void*>(room), 0, 8 * count);
}

template <class Condition>
Nodes nodes_where(const Graph& graph, Condition condition) {
  Nodes nodes;
  for (const auto& [handle, node] : graph.nodes) {
    if (condition(node)) nodes.push_back(handle);
  }
  return nodes;
}

Nodes all_nodes(const Graph& graph) {
  return nodes_where(graph, [](const GraphNode&) { return true; });
}

/// Makes all the changes or none. `change` takes a node's dependencies, and the edge's first node.
template <class Change>
void change_edges(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to, std::size_t count,
                  Change change) {
  const LockedContext context;
  Graph& graph = context->graphs.at(handle);
  const auto firsts = array_argument(from, count);
  std::map<CUgraphNode, Nodes> changed;
  for (std::size_t i = 0; CUgraphNode second : array_argument(to, count)) {
    CUgraphNode first = firsts[i++];
    graph.at(first);
    require_valid(first != second, "a node cannot depend on itself");
    change(changed.try_emplace(second, graph.at(second).dependencies).first->second, first);
  }
  for (auto& [node, dependencies] : changed) graph.at(node).dependencies = std::move(dependencies);
}

/// An update pairs the nodes of two graphs in the order of their creation.
CUgraphExecUpdateResultInfo compare_for_update(Graph& executable, Graph& graph) {
  if (executable.nodes.size() != graph.nodes.size())
    return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, nullptr, nullptr};
  std::map<CUgraphNode, CUgraphNode> twins;
  for (auto old = executable.nodes.begin(); const auto& [handle, node] : graph.nodes)
    twins[handle] = old++->first;
  const auto twin_of = [&](CUgraphNode node) { return twins.at(node); };
  for (const auto& [handle, node] : graph.nodes) {
    const GraphNode& old = executable.at(twin_of(handle));
    if (!std::ranges::equal(node.dependencies, old.dependencies, {}, twin_of))
      return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, handle, nullptr};
    if (node.operation.type() != old.operation.type())
      return {CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, handle, nullptr};
  }
  return {CU_GRAPH_EXEC_UPDATE_SUCCESS, nullptr, nullptr};
}

GraphNode& switchable_node(Context& context, CUgraphExec executable, CUgraphNode handle) {
  GraphNode& node = context.executable_graphs.at(executable).at(handle);
  require_valid(node.operation.type() <= CU_GRAPH_NODE_TYPE_MEMSET,
                "only a kernel, a copy or a memset can be disabled");
  return node;
}

}  // namespace

Graph& graph_with(Context& context, CUgraphNode node) {
  Graph* graph = context.graphs.find_if([&](const Graph& any) { return any.nodes.contains(node); });
  require_valid(graph != nullptr, "there is no such node");
  return *graph;
}

void api::graph_create(CUgraph* graph, unsigned flags) {
  require_valid(flags == 0, "the flags must be 0");
  CUgraph& created = deref(graph);
  created = LockedContext()->graphs.add();
}

void api::graph_clone(CUgraph* handle, CUgraph original) {
  const LockedContext context;
  CUgraph& cloned = deref(handle);
  const Graph& graph = context->graphs.at(original);
  Graph clone{.user_objects = graph.user_objects};
  std::map<CUgraphNode, CUgraphNode> twins;
  for (const auto& [old, node] : graph.nodes) {
    twins[old] = clone.add(node.operation, {});
    clone.at(twins[old]).original = old;
  }
  for (const auto& [old, node] : graph.nodes) {
    for (CUgraphNode dependency : node.dependencies)
      clone.at(twins[old]).dependencies.push_back(twins[dependency]);
  }
  cloned = context->graphs.add(std::move(clone));
}

void api::node_in_clone(CUgraphNode* node, CUgraphNode original, CUgraph clone) {
  const Nodes found = nodes_where(LockedContext()->graphs.at(clone),
                                  [&](const GraphNode& any) { return any.original == original; });
  require_valid(original != nullptr && !found.empty(), "the graph has no clone of the node");
  deref(node) = found.front();
}

void api::node_type(CUgraphNode node, CUgraphNodeType* type) {
  deref(type) = graph_with(*LockedContext(), node).at(node).operation.type();
}

void api::node_destroy(CUgraphNode node) {
  const LockedContext context;
  Graph& graph = graph_with(*context, node);
  graph.nodes.erase(node);
  for (auto& [handle, other] : graph.nodes) std::erase(other.dependencies, node);
}

void api::graph_nodes(CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
  list_nodes(all_nodes(LockedContext()->graphs.at(graph)), nodes, count);
}

void api::graph_roots(CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
  const auto is_root = [](const GraphNode& node) { return node.dependencies.empty(); };
  list_nodes(nodes_where(LockedContext()->graphs.at(graph), is_root), nodes, count);
}

void api::graph_edges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, std::size_t* count) {
  const LockedContext context;
  require_valid((from == nullptr) == (to == nullptr), "only one of the arrays is null");
  Nodes firsts;
  Nodes seconds;
  for (const auto& [handle, node] : context->graphs.at(graph).nodes) {
    std::ranges::copy(node.dependencies, std::back_inserter(firsts));
    seconds.resize(firsts.size(), handle);
  }
  std::size_t capacity = deref(count);
  list_nodes(firsts, from, &capacity);
  list_nodes(seconds, to, count);
}

void api::graph_edges_2(CUgraph graph, CUgraphNode* from, CUgraphNode* to,
                        CUgraphEdgeData_st* edges, std::size_t* count) {
  graph_edges(graph, from, to, count);
  if (from != nullptr) list_edge_data(edges, *count);
}

void api::node_dependencies(CUgraphNode node, CUgraphNode* nodes, std::size_t* count) {
  list_nodes(graph_with(*LockedContext(), node).at(node).dependencies, nodes, count);
}

void api::node_dependencies_2(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData_st* edges,
                              std::size_t* count) {
  node_dependencies(node, nodes, count);
  if (nodes != nullptr) list_edge_data(edges, *count);
}

void api::node_dependents(CUgraphNode node, CUgraphNode* nodes, std::size_t* count) {
  const auto depends = [&](const GraphNode& other) {
    return std::ranges::count(other.dependencies, node) != 0;
  };
  list_nodes(nodes_where(graph_with(*LockedContext(), node), depends), nodes, count);
}

void api::node_dependents_2(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData_st* edges,
                            std::size_t* count) {
  node_dependents(node, nodes, count);
  if (nodes != nullptr) list_edge_data(edges, *count);
}

void api::add_edges(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                    std::size_t count) {
  change_edges(graph, from, to, count, [](Nodes& dependencies, CUgraphNode first) {
    require_valid(std::ranges::count(dependencies, first) == 0, "the graph has the edge already");
    dependencies.push_back(first);
  });
}

void api::add_edges_2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                      const CUgraphEdgeData_st* /*edges*/, std::size_t count) {
  add_edges(graph, from, to, count);
}

void api::remove_edges(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                       std::size_t count) {
  change_edges(graph, from, to, count, [](Nodes& dependencies, CUgraphNode first) {
    require_valid(std::erase(dependencies, first) != 0, "the graph has no such edge");
  });
}

void api::remove_edges_2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                         const CUgraphEdgeData_st* /*edges*/, std::size_t count) {
  remove_edges(graph, from, to, count);
}

void api::graph_instantiate_with(CUgraphExec* executable, CUgraph graph,
                                 CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  deref(parameters).hErrNode_out = nullptr;
  parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
  graph_instantiate(executable, graph, parameters->flags);
  parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
}

/// There is no device to upload to.
void api::graph_upload(CUgraphExec executable, CUstream stream) {
  const LockedContext context;
  context->executable_graphs.at(executable);
  find_stream(*context, stream);
}

void api::graph_exec_flags(CUgraphExec executable, cuuint64_t* flags) {
  deref(flags) = LockedContext()->executable_graphs.at(executable).flags();
}

void api::graph_exec_update(CUgraphExec handle, CUgraph source, CUgraphExecUpdateResultInfo* info) {
  const LockedContext context;
  ExecutableGraph& executable = context->executable_graphs.at(handle);
  Graph& graph = context->graphs.at(source);
  deref(info) = compare_for_update(executable, graph);
  if (info->result != CU_GRAPH_EXEC_UPDATE_SUCCESS)
    throw Failure(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, "");
  for (auto old = executable.nodes.begin(); const auto& [node_handle, node] : graph.nodes)
    old++->second.operation = node.operation;
  executable.user_objects = graph.user_objects;
}

void api::node_enabled(CUgraphExec executable, CUgraphNode node, unsigned* enabled) {
  deref(enabled) = switchable_node(*LockedContext(), executable, node).enabled ? 1 : 0;
}

void api::set_node_enabled(CUgraphExec executable, CUgraphNode node, unsigned enabled) {
  switchable_node(*LockedContext(), executable, node).enabled = enabled != 0;
}

}  // namespace ptxrt::emulator
