#include "ptxrt/managed.hpp"

#include "context/context_state.hpp"

namespace ptxrt::detail {
namespace {

/// The buffer's device; null if the hints on its memory would be refused, or it has no memory.
const DeviceState* paging_device(const Region& memory) {
  if (memory.bytes() == 0) return nullptr;
  const DeviceState* device = Access::state(memory.context()->device());
  return device->pages_on_demand ? device : nullptr;
}

}  // namespace

void prefetch(const Region& memory, bool to_host, const Stream& stream) {
  const DeviceState* device = paging_device(memory);
  if (device == nullptr) return;
  ContextState& context = *memory.context();
  if (context.captures().of_this_thread() != nullptr)
    throw Error(ErrorKind::usage, "a graph cannot capture a prefetch: queue it before the launch");
  context.call(&driver::Table::prefetch, memory.address(), memory.bytes(),
               to_host ? CU_DEVICE_CPU : device->handle, context.resolve(stream));
}

void advise(const Region& memory, MemoryAdvice advice) {
  const DeviceState* device = paging_device(memory);
  if (device == nullptr) return;
  const driver::RelaxedCapture relaxed(memory.context()->driver());
  const auto give = [&](CUmem_advise native, CUdevice place) {
    memory.context()->call(&driver::Table::advise, memory.address(), memory.bytes(), native, place);
  };
  switch (advice) {
    case MemoryAdvice::read_mostly:
      return give(CU_MEM_ADVISE_SET_READ_MOSTLY, device->handle);
    case MemoryAdvice::prefer_device:
      return give(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, device->handle);
    case MemoryAdvice::prefer_host:
      return give(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, CU_DEVICE_CPU);
    case MemoryAdvice::accessed_by_device:
      return give(CU_MEM_ADVISE_SET_ACCESSED_BY, device->handle);
    case MemoryAdvice::accessed_by_host:
      return give(CU_MEM_ADVISE_SET_ACCESSED_BY, CU_DEVICE_CPU);
    case MemoryAdvice::none:
      give(CU_MEM_ADVISE_UNSET_READ_MOSTLY, device->handle);
      give(CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, device->handle);
      give(CU_MEM_ADVISE_UNSET_ACCESSED_BY, device->handle);
      give(CU_MEM_ADVISE_UNSET_ACCESSED_BY, CU_DEVICE_CPU);
  }
}

}  // namespace ptxrt::detail
