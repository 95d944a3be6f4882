#pragma once

#include <map>
#include <memory>
#include <utility>

#include "api/context.hpp"

namespace ptxrt::emulator {

struct Stream;

/// A point in a capture: for each of its streams, how many of that stream's nodes come before.
using Dependencies = std::map<const Stream*, std::size_t>;

/// A graph that is being captured, from one stream and those that have waited for it.
struct Capture {
  cuuint64_t id;
  const Stream* origin;
  Graph graph{};
  Dependencies all_nodes{};
  bool ended = false;
};

struct Stream {
  const Context* context;
  int priority;
  std::shared_ptr<Capture> capture{};
  Dependencies dependencies{};        ///< Of the next node that is captured here.
  CUgraphNode latest_node = nullptr;  ///< A node's handle is its position in the graph, from 1.

  [[nodiscard]] bool is_capturing() const { return capture && !capture->ended; }

  /// Takes part in `joined` from now on, with no dependencies yet.
  void join(std::shared_ptr<Capture> joined);
  void add_node(GraphNode node);
};

/// Null for the legacy and the per-thread stream. Throws CUDA_ERROR_INVALID_HANDLE for a handle
/// that is not a live stream of `context`.
Stream* find_stream(const Context& context, CUstream handle);

/// As find_stream(), but also null unless the stream is being captured.
Stream* capturing_stream(const Context& context, CUstream handle);

/// Runs `work(context)` now, or adds it to the graph if the stream is being captured.
template <class Work>
void enqueue(Context& context, CUstream handle, Work work, bool is_kernel = false) {
  if (Stream* stream = capturing_stream(context, handle)) {
    stream->add_node({std::move(work), is_kernel});
  } else {
    if (context.stream_check) context.stream_check->begin(handle);
    work(context);
  }
}

}  // namespace ptxrt::emulator
