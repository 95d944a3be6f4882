#include <algorithm>
#include <bit>
#include <cstring>

#include "emulator/calls.hpp"

namespace ptxrt::emulator {
namespace {

/// A copy that strays is an invalid call; unlike a kernel, it does not spoil the context.
std::byte* host_side(const Machine& machine, CUdeviceptr address, std::size_t bytes) {
  try {
    return machine.memory.find(address, bytes).at(address);
  } catch (const Failure& failure) {
    throw Failure(CUDA_ERROR_INVALID_VALUE, failure.what());
  }
}

template <class Work>
CUresult queue(CUstream stream, Work work) {
  return in_context([&](Machine& machine) { submit(machine, stream, work); });
}

template <class T>
CUresult set_memory(CUdeviceptr to, T value, std::size_t count, CUstream stream) {
  return queue(stream, [=](Machine& machine) {
    std::fill_n(reinterpret_cast<T*>(host_side(machine, to, count * sizeof(T))), count, value);
  });
}

CUresult copy_rows(const CUDA_MEMCPY2D* wanted, CUstream stream) {
  return queue(stream, [copy = *wanted](Machine& machine) {
    const auto row = [&](CUmemorytype type, const void* host, CUdeviceptr device,
                         std::size_t offset) {
      return type == CU_MEMORYTYPE_HOST ? std::bit_cast<std::byte*>(host) + offset
                                        : host_side(machine, device + offset, copy.WidthInBytes);
    };
    for (std::size_t i = 0; i < copy.Height; ++i) {
      std::memmove(row(copy.dstMemoryType, copy.dstHost, copy.dstDevice, i * copy.dstPitch),
                   row(copy.srcMemoryType, copy.srcHost, copy.srcDevice, i * copy.srcPitch),
                   copy.WidthInBytes);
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
      *host = host_side(machine, machine.memory.allocate_pinned(bytes), bytes);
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
      host_side(machine, address, 1);
      *static_cast<CUdeviceptr*>(value) = address;
    });
  };

  table.upload.function = [](CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
    return queue(stream, [=](Machine& machine) {
      std::memmove(host_side(machine, to, bytes), from, bytes);
    });
  };
  table.download.function = [](void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
    return queue(stream, [=](Machine& machine) {
      std::memmove(to, host_side(machine, from, bytes), bytes);
    });
  };
  table.copy.function = [](CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
    return queue(stream, [=](Machine& machine) {
      std::memmove(host_side(machine, to, bytes), host_side(machine, from, bytes), bytes);
    });
  };
  table.copy_2d.function = copy_rows;
  table.set_bytes.function = set_memory<unsigned char>;
  table.set_words.function = set_memory<unsigned>;
}

}  // namespace ptxrt::emulator
