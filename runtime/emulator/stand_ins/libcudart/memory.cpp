// Allocations, pointers, symbols and memsets. Unlike the driver, the runtime takes a size of 0.
#include <array>

#include "libcudart/registry.hpp"

namespace ptxrt::cudart {
namespace {

constexpr unsigned any_element_bytes = 16;

/// Calls `set(address, rows)` for each slice, or once if the slices leave no gap.
template <class Set>
void for_each_slice(const cudaPitchedPtr& memory, const cudaExtent& extent, Set set) {
  if (extent.width == 0 || extent.height == 0) return;
  require(extent.width <= memory.pitch && (extent.depth <= 1 || extent.height <= memory.ysize));
  if (extent.height == memory.ysize)
    return set(address_of(memory.ptr), extent.height * extent.depth);
  for (std::size_t z = 0; z < extent.depth; ++z)
    set(address_of(memory.ptr) + z * memory.pitch * memory.ysize, extent.height);
}

unsigned char low_byte(int value) { return static_cast<unsigned char>(value); }

}  // namespace

void body::allocate(CUdeviceptr* address, std::size_t bytes) {
  deref(address) = 0;
  if (bytes != 0) cu::allocate(address, bytes);
}

void body::allocate_async(CUdeviceptr* address, std::size_t bytes, CUstream stream) {
  deref(address) = 0;
  if (bytes != 0) cu::allocate_async(address, bytes, stream);
}

void body::allocate_from_pool(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
                              CUstream stream) {
  deref(address) = 0;
  if (bytes != 0) cu::allocate_from_pool(address, bytes, pool, stream);
}

void body::allocate_managed(CUdeviceptr* address, std::size_t bytes, unsigned flags) {
  deref(address) = 0;
  if (bytes != 0) cu::allocate_managed(address, bytes, flags);
}

void body::allocate_pitched(CUdeviceptr* address, std::size_t* pitch, std::size_t row_bytes,
                            std::size_t rows) {
  deref(address) = deref(pitch) = 0;
  if (row_bytes != 0 && rows != 0)
    cu::allocate_pitched(address, pitch, row_bytes, rows, any_element_bytes);
}

void body::allocate_3d(cudaPitchedPtr* memory, cudaExtent extent) {
  require(extent.depth == 0 || extent.height <= SIZE_MAX / extent.depth, cudaErrorMemoryAllocation);
  CUdeviceptr address = 0;
  allocate_pitched(&address, &deref(memory).pitch, extent.width, extent.height * extent.depth);
  *memory = {std::bit_cast<void*>(address), memory->pitch, extent.width, extent.height};
}

void body::pointer_attributes(cudaPointerAttributes* result, CUdeviceptr address) {
  cudaPointerAttributes& to = deref(result);
  unsigned type = 0;
  unsigned is_managed = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                        CU_POINTER_ATTRIBUTE_HOST_POINTER};
  std::array<void*, attributes.size()> places{&type, &is_managed, &to.device, &to.devicePointer,
                                              &to.hostPointer};
  cu::pointer_attributes(attributes.size(), attributes.data(), places.data(), address);
  to.type = is_managed != 0 ? cudaMemoryTypeManaged : static_cast<cudaMemoryType>(type);
  if (to.type == cudaMemoryTypeUnregistered) to.hostPointer = std::bit_cast<void*>(address);
}

void body::symbol_address(CUdeviceptr* address, const void* symbol) {
  deref(address) = variable_of(symbol).address;
}

void body::symbol_size(std::size_t* bytes, const void* symbol) {
  deref(bytes) = variable_of(symbol).bytes;
}

void body::set(CUdeviceptr to, int value, std::size_t bytes) { set_2d(to, bytes, value, bytes, 1); }

void body::set_async(CUdeviceptr to, int value, std::size_t bytes, CUstream stream) {
  cu::set_bytes(to, low_byte(value), bytes, stream);
}

void body::set_2d(CUdeviceptr to, std::size_t pitch, int value, std::size_t width,
                  std::size_t height) {
  const auto set_now = stand_in::default_stream != nullptr ? unchecked::set_bytes_2d_now_per_thread
                                                           : unchecked::set_bytes_2d_now;
  check(set_now(to, pitch, low_byte(value), width, height));
}

void body::set_2d_async(CUdeviceptr to, std::size_t pitch, int value, std::size_t width,
                        std::size_t height, CUstream stream) {
  cu::set_bytes_2d(to, pitch, low_byte(value), width, height, stream);
}

void body::set_3d(cudaPitchedPtr memory, int value, cudaExtent extent) {
  for_each_slice(memory, extent, [&](CUdeviceptr slice, std::size_t rows) {
    set_2d(slice, memory.pitch, value, extent.width, rows);
  });
}

void body::set_3d_async(cudaPitchedPtr memory, int value, cudaExtent extent, CUstream stream) {
  for_each_slice(memory, extent, [&](CUdeviceptr slice, std::size_t rows) {
    set_2d_async(slice, memory.pitch, value, extent.width, rows, stream);
  });
}

}  // namespace ptxrt::cudart
