// The operations of streams and graphs, other than launches and copies.
#pragma once

#include "api/streams.hpp"

namespace ptxrt::emulator {

/// Fills rows of device memory.
class Memset {
 public:
  static constexpr CUgraphNodeType node_type = CU_GRAPH_NODE_TYPE_MEMSET;

  explicit Memset(const CUDA_MEMSET_NODE_PARAMS& parameters);

  [[nodiscard]] const CUDA_MEMSET_NODE_PARAMS& parameters() const { return parameters_; }
  void operator()(Context& context) const;

 private:
  CUDA_MEMSET_NODE_PARAMS parameters_;
};

struct HostCall {
  static constexpr CUgraphNodeType node_type = CU_GRAPH_NODE_TYPE_HOST;

  explicit HostCall(const CUDA_HOST_NODE_PARAMS& call);
  void operator()(Context& context) const;

  CUDA_HOST_NODE_PARAMS parameters;
};

/// A stream-ordered allocation. Its address is known before it runs.
struct Allocation {
  static constexpr CUgraphNodeType node_type = CU_GRAPH_NODE_TYPE_MEM_ALLOC;

  explicit Allocation(std::size_t size);
  void operator()(Context& context) const { context.memory.allocate_at(address, bytes); }

  std::size_t bytes;
  Address address;
};

/// A stream-ordered free.
struct Free {
  static constexpr CUgraphNodeType node_type = CU_GRAPH_NODE_TYPE_MEM_FREE;

  void operator()(Context& context) const;

  Address address;
};

}  // namespace ptxrt::emulator
