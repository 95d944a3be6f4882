// Allocations, copies and memsets.
#include <algorithm>
#include <bit>
#include <cstring>

#include "api/copies.hpp"

namespace ptxrt::emulator {

Segment on_device(const Context& context, CUdeviceptr address, std::size_t bytes) {
  if (bytes == 0) return {};
  try {
    return context.memory.find(address, bytes).part(address, bytes);
  } catch (const Failure& failure) {
    throw Failure(CUDA_ERROR_INVALID_VALUE, failure.what());
  }
}

Segment on_host(const void* memory, std::size_t bytes, std::size_t offset) {
  require_valid(memory != nullptr || bytes == 0, "the host pointer is null");
  return {0, bytes, std::bit_cast<std::byte*>(memory) + offset};
}

void copy_bytes(Context& context, const Segment& to, const Segment& from) {
  if (to.size == 0) return;
  context.note_access(from, false, "a copy");
  context.note_access(to, true, "a copy");
  std::memmove(to.host, from.host, to.size);
  if (to.written == nullptr) return;
  from.written != nullptr ? std::memmove(to.written, from.written, to.size)
                          : std::memset(to.written, 1, to.size);
}

namespace {

template <class T>
void enqueue_memset(CUdeviceptr to, T value, std::size_t count, CUstream stream) {
  require_valid(to % sizeof(T) == 0, "the address is not aligned to the element");
  require_valid(count <= SIZE_MAX / sizeof(T), "the size overflows 64 bits");
  enqueue(*LockedContext(), stream, [=](Context& context) {
    const Segment memory = on_device(context, to, count * sizeof(T));
    context.note_access(memory, true, "a memset");
    std::fill_n(reinterpret_cast<T*>(memory.host), count, value);
    if (memory.written != nullptr) std::fill_n(memory.written, memory.size, 1);
  });
}

/// The source or the destination of a CUDA_MEMCPY2D.
struct PitchedMemory {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  std::size_t x_bytes;
  std::size_t y;
  std::size_t pitch;

  void validate(const CUDA_MEMCPY2D& copy) const {
    require_valid(
        type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED,
        "the memory type must be host, device or unified");
    require_valid(copy.Height <= 1 || pitch >= x_bytes + copy.WidthInBytes,
                  "the pitch is less than a row");
  }

  [[nodiscard]] Segment row(const Context& context, std::size_t index, std::size_t bytes) const {
    const std::size_t offset = (y + index) * pitch + x_bytes;
    return type == CU_MEMORYTYPE_HOST ? on_host(host, bytes, offset)
                                      : on_device(context, device + offset, bytes);
  }
};

}  // namespace

void api::memory_info(std::size_t* free_bytes, std::size_t* total_bytes) {
  const LockedContext context;
  deref(total_bytes) = GlobalMemory::capacity();
  deref(free_bytes) = GlobalMemory::capacity() - context->memory.used();
}

void api::allocate(CUdeviceptr* address, std::size_t bytes) {
  allocate_async(address, bytes, nullptr);
}

void api::free(CUdeviceptr address) {
  const LockedContext context(AfterFault::works);
  context->check_streams(&StreamCheck::host_waits_for_all);  // As cuMemFree does.
  if (address != 0 && !context->memory.try_free(address, AllocationKind::managed))
    context->memory.free(address, AllocationKind::device);
}

void api::allocate_async(CUdeviceptr* address, std::size_t bytes, CUstream stream) {
  const LockedContext context;
  find_stream(*context, stream);
  CUdeviceptr& allocated = deref(address);
  require_valid(bytes != 0, "the size is 0");
  allocated = context->memory.allocate(bytes);
}

void api::free_async(CUdeviceptr address, CUstream stream) {
  const LockedContext context(AfterFault::works);
  if (capturing_stream(*context, stream) == nullptr && context->stream_check) {
    context->stream_check->begin(stream);
    context->note_access({address, context->memory.size_at(address).value_or(0)}, true, "a free");
  }
  if (address != 0) context->memory.free(address, AllocationKind::device);
}

void api::allocate_pinned(void** host, std::size_t bytes, unsigned flags) {
  constexpr unsigned known =
      CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
  const LockedContext context;
  void*& allocated = deref(host);
  require_valid((flags & ~known) == 0, "there is no such allocation flag");
  allocated = bytes == 0 ? nullptr : std::bit_cast<void*>(context->memory.allocate_pinned(bytes));
}

void api::free_pinned(void* host) {
  const LockedContext context(AfterFault::works);
  context->check_streams(&StreamCheck::host_waits_for_all);
  if (host != nullptr) context->memory.free(std::bit_cast<Address>(host), AllocationKind::pinned);
}

void api::pointer_attribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  const LockedContext context;
  if (attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER) throw Failure(CUDA_ERROR_NOT_SUPPORTED, "");
  on_device(*context, address, 1);
  deref(static_cast<CUdeviceptr*>(value)) = address;
}

void api::upload(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  enqueue(*LockedContext(), stream, [=](Context& context) {
    copy_bytes(context, on_device(context, to, bytes), on_host(from, bytes));
  });
}

void api::download(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  enqueue(*LockedContext(), stream, [=](Context& context) {
    copy_bytes(context, on_host(to, bytes), on_device(context, from, bytes));
  });
}

void api::copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  enqueue(*LockedContext(), stream, [=](Context& context) {
    copy_bytes(context, on_device(context, to, bytes), on_device(context, from, bytes));
  });
}

void api::copy_2d(const CUDA_MEMCPY2D* parameters, CUstream stream) {
  const CUDA_MEMCPY2D& p = deref(parameters);
  const PitchedMemory from{p.srcMemoryType, p.srcHost, p.srcDevice,
                           p.srcXInBytes,   p.srcY,    p.srcPitch};
  const PitchedMemory to{p.dstMemoryType, p.dstHost, p.dstDevice,
                         p.dstXInBytes,   p.dstY,    p.dstPitch};
  from.validate(p);
  to.validate(p);
  enqueue(*LockedContext(), stream,
          [from, to, rows = p.Height, bytes = p.WidthInBytes](Context& context) {
            for (std::size_t i = 0; i < rows; ++i)
              copy_bytes(context, to.row(context, i, bytes), from.row(context, i, bytes));
          });
}

void api::set_bytes(CUdeviceptr to, unsigned char value, std::size_t count, CUstream stream) {
  enqueue_memset(to, value, count, stream);
}

void api::set_words(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
  enqueue_memset(to, value, count, stream);
}

}  // namespace ptxrt::emulator
