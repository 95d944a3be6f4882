// Adding each type of node to a graph, and reading and changing its parameters.
#include "api/copies.hpp"
#include "api/kernel_launch.hpp"
#include "api/operations.hpp"
#include "libcuda/bodies.hpp"
#include "libcuda/graphs.hpp"
#include "libcuda/node_operations.hpp"

namespace ptxrt::emulator {
namespace {

/// The arguments that all calls which add a node begin with.
struct NewNode {
  CUgraphNode* node;
  CUgraph graph;
  const CUgraphNode* dependencies;
  std::size_t count;

  void add(Context& context, Operation operation) const {
    CUgraphNode& added = deref(node);
    added = context.graphs.at(graph).add(std::move(operation), array_argument(dependencies, count));
  }
};

template <class Work>
Work& work_of(Context& context, CUgraphNode node) {
  return graph_with(context, node).at(node).operation.as<Work>();
}

template <class Work>
Work& work_of(Context& context, CUgraphExec executable, CUgraphNode node) {
  return context.executable_graphs.at(executable).at(node).operation.as<Work>();
}

}  // namespace

void api::add_empty_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                         std::size_t count) {
  NewNode{node, graph, after, count}.add(*LockedContext(), NoOperation{});
}

void api::add_kernel_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                          std::size_t count, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const LockedContext context;
  NewNode{node, graph, after, count}.add(*context, KernelLaunch(*context, deref(parameters)));
}

void api::add_copy_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                        std::size_t count, const CUDA_MEMCPY3D* parameters, CUcontext /*owner*/) {
  const LockedContext context;
  NewNode{node, graph, after, count}.add(*context, Copy(*context, deref(parameters)));
}

void api::add_memset_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                          std::size_t count, const CUDA_MEMSET_NODE_PARAMS* parameters,
                          CUcontext /*owner*/) {
  NewNode{node, graph, after, count}.add(*LockedContext(), Memset(deref(parameters)));
}

void api::add_host_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                        std::size_t count, const CUDA_HOST_NODE_PARAMS* parameters) {
  NewNode{node, graph, after, count}.add(*LockedContext(), HostCall(deref(parameters)));
}

void api::add_child_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                         std::size_t count, CUgraph child) {
  const LockedContext context;
  NewNode{node, graph, after, count}.add(*context, ChildGraph{{context->graphs.at(child), 0}});
}

void api::add_record_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                          std::size_t count, CUevent event) {
  const LockedContext context;
  find_event(*context, event);
  NewNode{node, graph, after, count}.add(*context, EventRecord{event});
}

void api::add_wait_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                        std::size_t count, CUevent event) {
  const LockedContext context;
  find_event(*context, event);
  NewNode{node, graph, after, count}.add(*context, EventWait{event});
}

void api::add_allocation_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              std::size_t count, CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  const Allocation allocation(deref(parameters).bytesize);
  NewNode{node, graph, after, count}.add(*LockedContext(), allocation);
  parameters->dptr = allocation.address;
}

void api::add_free_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                        std::size_t count, CUdeviceptr address) {
  require_valid(GlobalMemory::is_device_address(address), "the address is not of device memory");
  NewNode{node, graph, after, count}.add(*LockedContext(), Free{address});
}

void api::get_kernel_node(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  const LockedContext context;
  deref(parameters) = work_of<KernelLaunch>(*context, node).node_parameters(*context);
}

void api::set_kernel_node(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const LockedContext context;
  auto& launch = work_of<KernelLaunch>(*context, node);
  launch = KernelLaunch(*context, deref(parameters), launch.shape());
}

void api::get_copy_node(CUgraphNode node, CUDA_MEMCPY3D* parameters) {
  deref(parameters) = work_of<Copy>(*LockedContext(), node).parameters();
}

void api::set_copy_node(CUgraphNode node, const CUDA_MEMCPY3D* parameters) {
  const LockedContext context;
  work_of<Copy>(*context, node) = Copy(*context, deref(parameters));
}

void api::get_memset_node(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* parameters) {
  deref(parameters) = work_of<Memset>(*LockedContext(), node).parameters();
}

void api::set_memset_node(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* parameters) {
  work_of<Memset>(*LockedContext(), node) = Memset(deref(parameters));
}

void api::get_host_node(CUgraphNode node, CUDA_HOST_NODE_PARAMS* parameters) {
  deref(parameters) = work_of<HostCall>(*LockedContext(), node).parameters;
}

void api::set_host_node(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* parameters) {
  work_of<HostCall>(*LockedContext(), node) = HostCall(deref(parameters));
}

void api::graph_exec_set_copy(CUgraphExec executable, CUgraphNode node,
                              const CUDA_MEMCPY3D* parameters, CUcontext /*owner*/) {
  const LockedContext context;
  work_of<Copy>(*context, executable, node) = Copy(*context, deref(parameters));
}

void api::graph_exec_set_memset(CUgraphExec executable, CUgraphNode node,
                                const CUDA_MEMSET_NODE_PARAMS* parameters, CUcontext /*owner*/) {
  work_of<Memset>(*LockedContext(), executable, node) = Memset(deref(parameters));
}

void api::graph_exec_set_host(CUgraphExec executable, CUgraphNode node,
                              const CUDA_HOST_NODE_PARAMS* parameters) {
  work_of<HostCall>(*LockedContext(), executable, node) = HostCall(deref(parameters));
}

}  // namespace ptxrt::emulator
