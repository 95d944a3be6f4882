// The operations that only a program's own graphs have.
#pragma once

#include "api/streams.hpp"

namespace ptxrt::emulator {

struct NoOperation {
  static constexpr CUgraphNodeType node_type = CU_GRAPH_NODE_TYPE_EMPTY;

  void operator()(Context& /*context*/) const {}
};

struct EventRecord {
  static constexpr CUgraphNodeType node_type = CU_GRAPH_NODE_TYPE_EVENT_RECORD;

  void operator()(Context& context) const {
    find_event(context, event)
        .record(context.stream_check ? context.stream_check->state_of_operation() : VectorClock{});
  }

  CUevent event;
};

struct EventWait {
  static constexpr CUgraphNodeType node_type = CU_GRAPH_NODE_TYPE_WAIT_EVENT;

  void operator()(Context& context) const {
    const Event& awaited = find_event(context, event);
    if (context.stream_check) context.stream_check->operation_waits(awaited.state);
  }

  CUevent event;
};

/// To the sanitizer, a child graph is one operation.
struct ChildGraph {
  static constexpr CUgraphNodeType node_type = CU_GRAPH_NODE_TYPE_GRAPH;

  void operator()(Context& context) {
    for (CUgraphNode node : graph.order()) {
      if (!context.fault) graph.at(node).operation(context);
    }
  }

  ExecutableGraph graph;
};

}  // namespace ptxrt::emulator
