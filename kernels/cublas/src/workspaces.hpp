// The scratch memory of the calls in one context.
#pragma once

#include <list>
#include <thread>

#include "driver_calls.hpp"
#include "ptxrt/context.hpp"

namespace ptxrt::cublas {

/// All memory comes from a pool of this library's own. The pool keeps it between calls, but the
/// driver takes back what is idle when the program's own allocations need it.
///
/// A call on an ordinary stream allocates and frees in stream order, so streams and threads never
/// share memory that is in use. A captured call gets memory that lives as long as its graph. That
/// keeps memory nodes out of the graph, which could then be neither cloned nor a child graph.
class Workspaces {
 public:
  /// Memory for one call. Destroy it after the call's launches are queued.
  class Lease {
   public:
    Lease() = default;
    Lease(CUdeviceptr address, std::optional<CUstream> free_on)
        : address_(address), free_on_(free_on) {}
    Lease(const Lease&) = delete;
    Lease(Lease&&) = delete;
    Lease& operator=(const Lease&) = delete;
    Lease& operator=(Lease&&) = delete;
    ~Lease();

    [[nodiscard]] std::byte* data() const {
      return reinterpret_cast<std::byte*>(address_);  // NOLINT(performance-no-int-to-ptr)
    }

   private:
    CUdeviceptr address_ = 0;
    std::optional<CUstream> free_on_;
  };

  explicit Workspaces(const Context& context);

  /// Throws an Error of kind out_of_memory if the memory cannot be had.
  Lease lease(CUstream stream, std::size_t bytes);

 private:
  /// The memory that one thread's calls on one stream share in one capture.
  struct GraphMemory {
    std::tuple<cuuint64_t, CUstream, std::thread::id> user{};
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    std::atomic<bool> is_held = true;  ///< Until its graphs are destroyed, and have run.
  };

  CUdeviceptr graph_memory(CUgraph graph, cuuint64_t capture, CUstream stream, std::size_t bytes);
  void free_unheld();

  CUmemoryPool pool_ = nullptr;
  Stream side_stream_;  ///< Never captured, so that it can allocate for graphs.
  std::size_t max_graph_bytes_;

  support::Mutex mutex_;
  std::list<GraphMemory> graph_memory_;
};

}  // namespace ptxrt::cublas
