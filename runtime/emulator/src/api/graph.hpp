// Graphs: operations, and the dependencies between them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "api/api.hpp"
#include "sanitizer/vector_clock.hpp"

namespace ptxrt::emulator {

struct Context;

/// One piece of work for a stream or a graph, such as a KernelLaunch or a Copy.
class Operation {
 public:
  /// `Work` has a `node_type`, and is called with the context.
  template <class Work>
  Operation(Work work) : type_(Work::node_type), work_(std::move(work)) {}

  [[nodiscard]] CUgraphNodeType type() const { return type_; }
  void operator()(Context& context) const { work_(context); }

  /// Null if the operation is of another type.
  template <class Work>
  Work* get_if() {
    return work_.target<Work>();
  }

  /// Throws CUDA_ERROR_INVALID_VALUE if the operation is of another type.
  template <class Work>
  Work& as() {
    require_valid(type_ == Work::node_type, "the node is of another type");
    return *get_if<Work>();
  }

 private:
  CUgraphNodeType type_;
  std::function<void(Context&)> work_;
};

using Nodes = std::vector<CUgraphNode>;

struct GraphNode {
  Operation operation;
  Nodes dependencies{};
  bool enabled = true;
  CUgraphNode original = nullptr;  ///< In a clone, the node that this one was copied from.
};

/// Counted references to a resource of the program's.
struct UserReference {
  std::shared_ptr<void> resource{};
  std::size_t count = 0;
};

struct Graph {
  /// Throws CUDA_ERROR_INVALID_VALUE if the node is not in this graph.
  GraphNode& at(CUgraphNode node);

  /// Throws as at() does for a dependency, and for one that is given twice.
  CUgraphNode add(Operation operation, std::span<const CUgraphNode> dependencies);

  std::map<CUgraphNode, GraphNode> nodes{};  ///< Oldest first, since handles count up.
  std::map<CUuserObject, UserReference> user_objects{};
};

/// What the check of streams keeps from one launch of a graph to the next.
struct GraphLaunches {
  std::vector<CUstream> branches{};  ///< From the second on.
  VectorClock latest{};              ///< A launch waits for the graph's previous one.
};

/// A copy of a graph, with an order to run it in.
class ExecutableGraph : public Graph {
 public:
  /// Throws CUDA_ERROR_INVALID_VALUE if the graph has a cycle.
  ExecutableGraph(Graph graph, unsigned long long flags);

  [[nodiscard]] unsigned long long flags() const { return flags_; }
  [[nodiscard]] const Nodes& order() const { return order_; }
  [[nodiscard]] const GraphLaunches& launches() const { return launches_; }

  /// Runs each node, as the next work of `stream`.
  void run(Context& context, CUstream stream);

 private:
  unsigned long long flags_;
  Nodes order_;
  GraphLaunches launches_;
};

}  // namespace ptxrt::emulator
