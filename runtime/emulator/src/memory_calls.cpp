#include <algorithm>
#include <bit>
#include <cstring>

#include "calls.hpp"

namespace ptxrt::emulator {
namespace {

/// A copy that strays is an invalid call; unlike a kernel, it does not spoil the context.
Segment on_device(const Machine& machine, CUdeviceptr address, std::size_t bytes) {
  try {
    return machine.memory.find(address, bytes).part(address, bytes);
  } catch (const Failure& failure) {
    throw Failure(CUDA_ERROR_INVALID_VALUE, failure.what());
  }
}

Segment on_host(const void* memory, std::size_t bytes) {
  return {0, bytes, std::bit_cast<std::byte*>(memory)};
}

/// What was never written stays so in its copy.
void copy_bytes(const Segment& to, const Segment& from) {
  std::memmove(to.host, from.host, to.size);
  if (to.written == nullptr) return;
  from.written != nullptr ? std::memmove(to.written, from.written, to.size)
                          : std::memset(to.written, 1, to.size);
}

template <class Work>
CUresult queue(CUstream stream, Work work) {
  return in_context([&](Machine& machine) { submit(machine, stream, work); });
}

template <class T>
CUresult set_memory(CUdeviceptr to, T value, std::size_t count, CUstream stream) {
  return queue(stream, [=](Machine& machine) {
    const Segment memory = on_device(machine, to, count * sizeof(T));
    std::fill_n(reinterpret_cast<T*>(memory.host), count, value);
    if (memory.written != nullptr) std::fill_n(memory.written, memory.size, 1);
  });
}

CUresult copy_rows(const CUDA_MEMCPY2D* wanted, CUstream stream) {
  return queue(stream, [copy = *wanted](Machine& machine) {
    const auto row = [&](CUmemorytype type, const void* host, CUdeviceptr device,
                         std::size_t offset) {
      return type == CU_MEMORYTYPE_HOST
                 ? on_host(static_cast<const std::byte*>(host) + offset, copy.WidthInBytes)
                 : on_device(machine, device + offset, copy.WidthInBytes);
    };
    for (std::size_t i = 0; i < copy.Height; ++i) {
      copy_bytes(row(copy.dstMemoryType, copy.dstHost, copy.dstDevice, i * copy.dstPitch),
                 row(copy.srcMemoryType, copy.srcHost, copy.srcDevice, i * copy.srcPitch));
    }
  });
}

CUresult allocate_memory(CUdeviceptr* address, std::size_t bytes) {
  return in_context([&](Machine& machine) { *address = machine.memory.allocate(bytes); });
}

CUresult free_memory(CUdeviceptr address) {
  return in_context([&](Machine& machine) { machine.memory.free(address); }, AfterFault::works);
}

}  // namespace

void serve_memory(driver::Table& table) {
  table.memory_info.function = [](std::size_t* free, std::size_t* total) {
    return in_context([&](Machine& machine) {
      *total = GlobalMemory::capacity();
      *free = *total - machine.memory.used();
    });
  };
  table.allocate.function = allocate_memory;
  table.allocate_async.function = [](CUdeviceptr* address, std::size_t bytes, CUstream) {
    return allocate_memory(address, bytes);
  };
  table.allocate_pinned.function = [](void** host, std::size_t bytes, unsigned) {
    return in_context([&](Machine& machine) {
      *host = on_device(machine, machine.memory.allocate_pinned(bytes), bytes).host;
    });
  };
  table.free.function = free_memory;
  table.free_async.function = [](CUdeviceptr address, CUstream) { return free_memory(address); };
  table.free_pinned.function = [](void* host) {
    return free_memory(reinterpret_cast<CUdeviceptr>(host));
  };
  table.pointer_attribute.function = [](void* value, CUpointer_attribute which,
                                        CUdeviceptr address) {
    return in_context([&](Machine& machine) {
      if (which != CU_POINTER_ATTRIBUTE_DEVICE_POINTER) throw Failure(CUDA_ERROR_NOT_SUPPORTED, "");
      on_device(machine, address, 1);
      *static_cast<CUdeviceptr*>(value) = address;
    });
  };

  table.upload.function = [](CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
    return queue(stream, [=](Machine& machine) {
      copy_bytes(on_device(machine, to, bytes), on_host(from, bytes));
    });
  };
  table.download.function = [](void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
    return queue(stream, [=](Machine& machine) {
      copy_bytes(on_host(to, bytes), on_device(machine, from, bytes));
    });
  };
  table.copy.function = [](CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
    return queue(stream, [=](Machine& machine) {
      copy_bytes(on_device(machine, to, bytes), on_device(machine, from, bytes));
    });
  };
  table.copy_2d.function = copy_rows;
  table.set_bytes.function = set_memory<unsigned char>;
  table.set_words.function = set_memory<unsigned>;
}

}  // namespace ptxrt::emulator
