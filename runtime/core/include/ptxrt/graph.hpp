#pragma once

#include <functional>
#include <memory>

#include "ptxrt/function.hpp"

namespace ptxrt {

class Context;

namespace detail {
struct GraphState;
}

/// Work that was recorded once, to be queued again by a single call; see Context::capture(). It
/// keeps its modules alive, and every buffer that was copied, or whose address stands in an
/// argument, or that holding() named. Host memory other than a PinnedBuffer is the caller's to
/// keep. Copies refer to the same graph, and any thread may use it.
class Graph {
 public:
  /// Queues the whole graph. Allocates nothing.
  void launch(const Stream& stream = {}) const;

  /// The launches that ptxrt captured are numbered from 0, in the order of their calls.
  [[nodiscard]] std::size_t kernel_count() const;
  [[nodiscard]] Function kernel(std::size_t number) const;
  [[nodiscard]] LaunchConfig config(std::size_t number) const;

  /// Gives a kernel new arguments for later launches of the graph, checked as any launch's are.
  template <class... Arguments>
  void set_arguments(std::size_t number, const Arguments&... arguments) const {
    update(number, config(number), arguments...);
  }

  /// The same with a new grid, block and shared memory. The rest stays as it was captured.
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
