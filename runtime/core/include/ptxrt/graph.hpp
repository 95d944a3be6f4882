#pragma once

#include <functional>
#include <memory>

#include "ptxrt/function.hpp"

namespace ptxrt {

class Context;

namespace detail {
struct GraphState;
}

/// An instantiated CUDA graph; see Context::capture(). It keeps alive its modules, and each buffer
/// that it copies, whose address is in a kernel argument, or that holding() declares. The caller
/// must keep alive any host memory other than a PinnedBuffer. Copies refer to the same graph, and
/// any thread may use it.
class Graph {
 public:
  /// Queues the whole graph. Allocates nothing.
  void launch(const Stream& stream = {}) const;

  /// The graph's kernel nodes, which are numbered from 0 in the order of the captured
  /// Function::launch() calls.
  [[nodiscard]] std::size_t kernel_count() const;
  [[nodiscard]] Function kernel(std::size_t number) const;
  [[nodiscard]] LaunchConfig config(std::size_t number) const;

  /// Replaces a kernel node's arguments for later launches of the graph. They are checked as in
  /// Function::launch().
  template <class... Arguments>
  void set_arguments(std::size_t number, const Arguments&... arguments) const {
    update(number, config(number), arguments...);
  }

  /// Replaces a kernel node's arguments, grid, block and dynamic shared memory. The other fields of
  /// `shape` are ignored.
  template <class... Arguments>
  void update(std::size_t number, const LaunchConfig& shape, const Arguments&... arguments) const {
    update(number, shape, ArgumentList(arguments...));
  }
  void update(std::size_t number, const LaunchConfig& shape, const ArgumentList& arguments) const;

  [[nodiscard]] CUgraphExec_st* native() const;

 private:
  friend Context;
  Graph(const Context& context, const std::function<void(const Stream&)>& enqueue);

  std::shared_ptr<detail::GraphState> state_;
};

}  // namespace ptxrt
