// Memory pools. The emulator never reuses an address, so a pool keeps no memory, only its settings.
#include <array>
#include <atomic>

#include "libcuda/bodies.hpp"

namespace ptxrt::emulator {
namespace {

struct Pool {
  std::atomic<cuuint64_t> release_threshold = 0;
  std::array<std::atomic<int>, 3> reuse_policies{1, 1, 1};
};

struct Pools {
  HandleTable<CUmemoryPool, Pool> table{"memory pool"};
  CUmemoryPool device_default = table.add();
  std::atomic<CUmemoryPool> current = device_default;
};

Pools& pools() {
  return support::singleton([] { return Pools{}; });
}

/// Calls `visit` with the attribute's stored value, and the caller's.
template <class Visit>
void visit_attribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value, Visit visit) {
  Pool& pool = pools().table.at(handle);
  if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
    return visit(pool.release_threshold, deref(static_cast<cuuint64_t*>(value)));
  require_valid(attribute >= CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES, "no such attribute");
  if (attribute > CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
    throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator's pools do not count their memory");
  visit(pool.reuse_policies.at(attribute - CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES),
        deref(static_cast<int*>(value)));
}

}  // namespace

void api::default_pool(CUmemoryPool* pool, CUdevice device) {
  context_of(device);
  deref(pool) = pools().device_default;
}

void api::get_pool(CUmemoryPool* pool, CUdevice device) {
  context_of(device);
  deref(pool) = pools().current;
}

void api::set_pool(CUdevice device, CUmemoryPool pool) {
  context_of(device);
  pools().table.at(pool);
  pools().current = pool;
}

void api::pool_create(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  CUmemoryPool& created = deref(pool);
  require_valid(deref(properties).allocType != CU_MEM_ALLOCATION_TYPE_INVALID, "there is no type");
  if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
      properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
      properties->handleTypes != CU_MEM_HANDLE_TYPE_NONE)
    throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator has only private pools of device memory");
  context_of(properties->location.id);
  created = pools().table.add();
}

void api::pool_destroy(CUmemoryPool pool) {
  require_valid(pool != pools().device_default, "the default pool cannot be destroyed");
  pools().table.remove(pool);
  pools().current.compare_exchange_strong(pool, pools().device_default);
}

void api::pool_trim(CUmemoryPool pool, std::size_t /*keep_bytes*/) { pools().table.at(pool); }

void api::pool_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  visit_attribute(pool, attribute, value, [](auto& stored, auto& callers) { callers = stored; });
}

void api::set_pool_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  visit_attribute(pool, attribute, value, [](auto& stored, auto& callers) { stored = callers; });
}

void api::allocate_from_pool(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
                             CUstream stream) {
  pools().table.at(pool);
  allocate_async(address, bytes, stream);
}

}  // namespace ptxrt::emulator
