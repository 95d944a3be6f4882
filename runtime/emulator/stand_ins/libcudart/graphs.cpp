// The graph nodes whose parameters differ from the driver's.
#include "libcudart/copies.hpp"
#include "libcudart/registry.hpp"

namespace ptxrt::cudart {
namespace {

CUDA_KERNEL_NODE_PARAMS driver_node(const cudaKernelNodeParams* given) {
  const auto& [kernel, grid, block, shared_bytes, arguments, extra] = deref(given);
  return {function_of(kernel), grid.x,    grid.y, grid.z,  block.x, block.y, block.z,
          shared_bytes,        arguments, extra,  nullptr, nullptr};
}

CUcontext current_context() {
  CUcontext context = nullptr;
  cu::get_current(&context);
  return context;
}

}  // namespace

void body::add_kernel_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                           std::size_t count, const cudaKernelNodeParams* given) {
  const CUDA_KERNEL_NODE_PARAMS launch = driver_node(given);
  cu::add_kernel_node(node, graph, after, count, &launch);
}

void body::get_kernel_node(CUgraphNode node, cudaKernelNodeParams* result) {
  CUDA_KERNEL_NODE_PARAMS p{};
  cu::get_kernel_node(node, &p);
  deref(result) = {host_function_of(p.func),
                   {p.gridDimX, p.gridDimY, p.gridDimZ},
                   {p.blockDimX, p.blockDimY, p.blockDimZ},
                   p.sharedMemBytes,
                   p.kernelParams,
                   p.extra};
}

void body::set_kernel_node(CUgraphNode node, const cudaKernelNodeParams* given) {
  const CUDA_KERNEL_NODE_PARAMS launch = driver_node(given);
  cu::set_kernel_node(node, &launch);
}

void body::graph_exec_set_kernel(CUgraphExec executable, CUgraphNode node,
                                 const cudaKernelNodeParams* given) {
  const CUDA_KERNEL_NODE_PARAMS launch = driver_node(given);
  cu::graph_exec_set_kernel(executable, node, &launch);
}

void body::add_copy_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                         std::size_t count, const cudaMemcpy3DParms* given) {
  const CUDA_MEMCPY3D copy = describe_copy(deref(given));
  cu::add_copy_node(node, graph, after, count, &copy, current_context());
}

void body::add_copy_node_1d(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                            std::size_t count, void* to, const void* from, std::size_t bytes,
                            cudaMemcpyKind kind) {
  const CUDA_MEMCPY3D copy = describe_copy(to, from, bytes, kind);
  cu::add_copy_node(node, graph, after, count, &copy, current_context());
}

void body::set_copy_node(CUgraphNode node, const cudaMemcpy3DParms* given) {
  const CUDA_MEMCPY3D copy = describe_copy(deref(given));
  cu::set_copy_node(node, &copy);
}

void body::graph_exec_set_copy(CUgraphExec executable, CUgraphNode node,
                               const cudaMemcpy3DParms* given) {
  const CUDA_MEMCPY3D copy = describe_copy(deref(given));
  cu::graph_exec_set_copy(executable, node, &copy, current_context());
}

void body::graph_exec_set_copy_1d(CUgraphExec executable, CUgraphNode node, void* to,
                                  const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  const CUDA_MEMCPY3D copy = describe_copy(to, from, bytes, kind);
  cu::graph_exec_set_copy(executable, node, &copy, current_context());
}

void body::add_memset_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                           std::size_t count, const CUDA_MEMSET_NODE_PARAMS* parameters) {
  cu::add_memset_node(node, graph, after, count, parameters, current_context());
}

void body::graph_exec_set_memset(CUgraphExec executable, CUgraphNode node,
                                 const CUDA_MEMSET_NODE_PARAMS* parameters) {
  cu::graph_exec_set_memset(executable, node, parameters, current_context());
}

}  // namespace ptxrt::cudart
