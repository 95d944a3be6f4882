// Allocations, what can be asked about them, and memsets.
#include <algorithm>
#include <bit>
#include <cstring>

#include "api/copies.hpp"
#include "api/operations.hpp"

namespace ptxrt::emulator {
namespace {

template <class T>
void fill_with(const Segment& memory, unsigned value) {
  std::fill_n(reinterpret_cast<T*>(memory.host), memory.size / sizeof(T), static_cast<T>(value));
}

template <class T>
void store(void* place, T value) {
  std::memcpy(&deref(static_cast<std::byte*>(place)), &value, sizeof value);
}

}  // namespace

Memset::Memset(const CUDA_MEMSET_NODE_PARAMS& parameters) : parameters_(parameters) {
  const auto& [to, pitch, value, element_bytes, width, height] = parameters;
  require_valid(element_bytes == 1 || element_bytes == 2 || element_bytes == 4,
                "an element has 1, 2 or 4 bytes");
  require_valid(to % element_bytes == 0 && (height <= 1 || pitch % element_bytes == 0),
                "the address is not aligned to the element");
  require_valid(width <= SIZE_MAX / element_bytes, "the size overflows 64 bits");
  require_valid(height <= 1 || pitch >= width * element_bytes, "the pitch is less than a row");
}

void Memset::operator()(Context& context) const {
  const CUDA_MEMSET_NODE_PARAMS& p = parameters_;
  if (p.width == 0 || p.height == 0) return;
  const auto row = [&](std::size_t y) {
    return on_device(context, p.dst + y * p.pitch, p.width * p.elementSize);
  };
  row(p.height - 1);
  for (std::size_t y = 0; y < p.height; ++y) {
    const Segment memory = row(y);
    context.note_access(memory, true, "a memset");
    if (p.elementSize == 1) fill_with<std::uint8_t>(memory, p.value);
    if (p.elementSize == 2) fill_with<std::uint16_t>(memory, p.value);
    if (p.elementSize == 4) fill_with<std::uint32_t>(memory, p.value);
    if (memory.written != nullptr) std::fill_n(memory.written, memory.size, 1);
  }
}

Allocation::Allocation(std::size_t size) : bytes(size), address(GlobalMemory::reserve(size)) {
  require_valid(size != 0, "the size is 0");
}

void Free::operator()(Context& context) const {
  context.note_access({address, context.memory.size_at(address).value_or(0)}, true, "a free");
  context.memory.free(address, AllocationKind::device);
}

void api::memory_info(std::size_t* free_bytes, std::size_t* total_bytes) {
  const LockedContext context;
  if (total_bytes != nullptr) *total_bytes = GlobalMemory::capacity();
  if (free_bytes != nullptr) *free_bytes = GlobalMemory::capacity() - context->memory.used();
}

void api::allocate(CUdeviceptr* address, std::size_t bytes) {
  const LockedContext context;
  CUdeviceptr& allocated = deref(address);
  require_valid(bytes != 0, "the size is 0");
  refuse_if_unsafe_in_capture(*context);
  allocated = context->memory.allocate(bytes);
}

void api::free(CUdeviceptr address) {
  const LockedContext context(AfterFault::works);
  if (address == 0) return;
  refuse_if_unsafe_in_capture(*context);
  context->check_streams(&StreamCheck::host_waits_for_all);  // As cuMemFree does.
  if (!context->memory.try_free(address, AllocationKind::managed))
    context->memory.free(address, AllocationKind::device);
}

void api::allocate_async(CUdeviceptr* address, std::size_t bytes, CUstream stream) {
  const LockedContext context;
  CUdeviceptr& allocated = deref(address);
  const Allocation allocation(bytes);
  enqueue(*context, stream, allocation);
  allocated = allocation.address;
}

void api::free_async(CUdeviceptr address, CUstream stream) {
  const LockedContext context(AfterFault::works);
  if (address != 0) enqueue(*context, stream, Free{address});
}

void api::allocate_pinned(void** host, std::size_t bytes, unsigned flags) {
  constexpr unsigned known =
      CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
  const LockedContext context;
  void*& allocated = deref(host);
  require_valid((flags & ~known) == 0, "there is no such allocation flag");
  refuse_if_unsafe_in_capture(*context);
  allocated = std::bit_cast<void*>(
      bytes == 0 ? 0 : context->memory.allocate_on_host(AllocationKind::pinned, bytes, flags));
}

void api::free_pinned(void* host) {
  const LockedContext context(AfterFault::works);
  if (host == nullptr) return;
  refuse_if_unsafe_in_capture(*context);
  context->check_streams(&StreamCheck::host_waits_for_all);
  context->memory.free(std::bit_cast<Address>(host), AllocationKind::pinned);
}

void api::pointer_attribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  const LockedContext context;
  on_device(*context, address, 1);
  if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) return store(value, address);
  const AllocationInfo* holder = context->memory.holder_of(address);
  require_valid(holder != nullptr, "the memory is a peer's, or on the device's heap");
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return store(value, std::bit_cast<std::uintptr_t>(context->handle));
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return store(value, context->ordinal);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return store(value, holder->is_pinned() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      require_valid(holder->is_pinned() || holder->is_managed(), "the host cannot reach it");
      return store(value, address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return store(value, unsigned{holder->is_managed()});
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return store(value, holder->segment.base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return store(value, holder->segment.size);
    default:
      throw Failure(CUDA_ERROR_NOT_SUPPORTED,
                    support::format("the emulator lacks pointer attribute {}", int{attribute}));
  }
}

void api::set_bytes(CUdeviceptr to, unsigned char value, std::size_t count, CUstream stream) {
  enqueue(*LockedContext(), stream, Memset({to, 0, value, 1, count, 1}));
}

void api::set_words(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
  enqueue(*LockedContext(), stream, Memset({to, 0, value, 4, count, 1}));
}

}  // namespace ptxrt::emulator
