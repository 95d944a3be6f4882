#include "workspaces.hpp"

#include <bit>

namespace ptxrt::cublas {

Workspaces::Lease::~Lease() {
  if (free_on_) driver_calls().table.free_async(address_, *free_on_);
}

Workspaces::Workspaces(const Context& context)
    : side_stream_(context.create_stream({.non_blocking = true})),
      max_graph_bytes_(context.device().properties().memory_bytes / 16) {
  const DriverCalls& cuda = driver_calls();
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, context.device().ordinal()};
  cuda.call(cuda.pool_create, &pool_, &properties);

  cuuint64_t kept_bytes = max_graph_bytes_;
  cuda.call(cuda.set_pool_attribute, pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept_bytes);
  // Otherwise the pool may make one of the program's streams wait for another.
  int allowed = 0;
  cuda.call(cuda.set_pool_attribute, pool_, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
            &allowed);
}

Workspaces::Lease Workspaces::lease(CUstream stream, std::size_t bytes) {
  if (bytes == 0) return {};
  const DriverCalls& cuda = driver_calls();
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t capture = 0;
  CUgraph graph = nullptr;
  cuda.call(cuda.table.capture_info, stream, &status, &capture, &graph, nullptr, nullptr);
  free_unheld();
  if (status != CU_STREAM_CAPTURE_STATUS_NONE)
    return {graph_memory(graph, capture, stream, bytes), std::nullopt};
  CUdeviceptr address = 0;
  cuda.call(cuda.allocate_from_pool, &address, bytes, pool_, stream);
  return {address, stream};
}

CUdeviceptr Workspaces::graph_memory(CUgraph graph, cuuint64_t capture, CUstream stream,
                                     std::size_t bytes) {
  const DriverCalls& cuda = driver_calls();
  // The handle stands for the stream, since cuStreamGetId would invalidate the capture.
  const std::tuple user(capture, stream, std::this_thread::get_id());

  const std::lock_guard lock(mutex_);
  std::size_t total_bytes = 0;
  for (const GraphMemory& memory : graph_memory_) {
    if (memory.user == user && memory.bytes >= bytes) return memory.address;
    total_bytes += memory.bytes;
  }
  // With powers of two, calls of growing sizes hold less than twice the largest allocation.
  bytes = std::bit_ceil(bytes);
  if (total_bytes + bytes > max_graph_bytes_)
    throw Error(ErrorKind::out_of_memory, "graphs already hold their share of device memory");

  GraphMemory& memory = graph_memory_.emplace_back();
  const CUhostFn let_go = [](void* held) { static_cast<GraphMemory*>(held)->is_held = false; };
  CUuserObject holder = nullptr;
  try {
    cuda.call(cuda.allocate_from_pool, &memory.address, bytes, pool_, side_stream_.native());
    cuda.call(cuda.table.stream_synchronize, side_stream_.native());
    cuda.call(cuda.user_object_create, &holder, &memory, let_go, 1U,
              CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    cuda.call(cuda.graph_retain_user_object, graph, holder, 1U, CU_GRAPH_USER_OBJECT_MOVE);
  } catch (const Error&) {
    if (holder != nullptr) {
      cuda.user_object_release(holder, 1);
    } else {
      let_go(&memory);
    }
    throw;
  }
  memory.user = user;
  memory.bytes = bytes;
  return memory.address;
}

/// A user object's destructor must not call CUDA, so a later call frees the memory.
void Workspaces::free_unheld() {
  const std::lock_guard lock(mutex_);
  graph_memory_.remove_if([&](const GraphMemory& memory) {
    if (memory.is_held) return false;
    if (memory.address != 0) driver_calls().table.free_async(memory.address, side_stream_.native());
    return true;
  });
}

}  // namespace ptxrt::cublas
