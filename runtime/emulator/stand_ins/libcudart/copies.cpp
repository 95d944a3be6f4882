#include "libcudart/copies.hpp"

#include <algorithm>

#include "driver/copy_parameters.hpp"
#include "libcudart/registry.hpp"

namespace ptxrt::cudart {
namespace {

using driver::CopySide;

enum class End { source, destination };

CUmemorytype type_at(End end, cudaMemcpyKind kind) {
  const auto number = std::bit_cast<unsigned>(kind);
  require(number <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (kind == cudaMemcpyDefault) return CU_MEMORYTYPE_UNIFIED;
  const cudaMemcpyKind crossing =
      end == End::source ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice;
  return kind == crossing || kind == cudaMemcpyDeviceToDevice ? CU_MEMORYTYPE_DEVICE
                                                              : CU_MEMORYTYPE_HOST;
}

/// An array or a symbol is on the device, and the copy's kind must agree.
void require_device_at(End end, cudaMemcpyKind kind) {
  require(type_at(end, kind) != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
}

CopySide rows_at(End end, cudaMemcpyKind kind, const void* memory, std::size_t pitch,
                 std::size_t width) {
  require(width <= pitch, cudaErrorInvalidPitchValue);
  return {.type = type_at(end, kind), .address = address_of(memory), .pitch = pitch};
}

CopySide array_at(End end, cudaMemcpyKind kind, CUarray array, std::size_t x_bytes, std::size_t y) {
  require_device_at(end, kind);
  return driver::array_side(array, x_bytes, y);
}

void* symbol_at(End end, cudaMemcpyKind kind, const void* symbol, std::size_t offset,
                std::size_t bytes) {
  const DeviceVariable variable = variable_of(symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  require_device_at(end, kind);
  return std::bit_cast<void*>(variable.address + offset);
}

std::size_t texel_bytes(CUarray array) {
  cudaChannelFormatDesc channels{};
  body::array_channels(&channels, array);
  return (channels.x + channels.y + channels.z + channels.w) / 8;
}

/// A position in an array counts texels, and one in memory counts bytes.
CopySide side_of(End end, cudaMemcpyKind kind, cudaArray_t handle, const cudaPitchedPtr& memory,
                 const cudaPos& at) {
  require((handle == nullptr) != (memory.ptr == nullptr));
  if (handle == nullptr)
    return {type_at(end, kind), address_of(memory.ptr), nullptr,
            memory.pitch,       memory.ysize,           {at.x, at.y, at.z}};
  auto* const array = reinterpret_cast<CUarray>(handle);
  CopySide side = array_at(end, kind, array, at.x * texel_bytes(array), at.y);
  side.corner[2] = at.z;
  return side;
}

void copy_now(const CUDA_MEMCPY3D& copy) {
  check(stand_in::default_stream != nullptr ? unchecked::copy_3d_now_per_thread(&copy)
                                            : unchecked::copy_3d_now(&copy));
}

void copy_later(const CUDA_MEMCPY3D& copy, CUstream stream) { cu::copy_3d(&copy, stream); }

CUDA_MEMCPY3D between_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                           std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return driver::copy_between(rows_at(End::destination, kind, to, to_pitch, width),
                              rows_at(End::source, kind, from, from_pitch, width),
                              {width, height, 1});
}

CUDA_MEMCPY3D into_array(CUarray to, std::size_t x, std::size_t y, const void* from,
                         std::size_t pitch, std::size_t width, std::size_t height,
                         cudaMemcpyKind kind) {
  return driver::copy_between(array_at(End::destination, kind, to, x, y),
                              rows_at(End::source, kind, from, pitch, width), {width, height, 1});
}

CUDA_MEMCPY3D out_of_array(void* to, std::size_t pitch, CUarray from, std::size_t x, std::size_t y,
                           std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return driver::copy_between(rows_at(End::destination, kind, to, pitch, width),
                              array_at(End::source, kind, from, x, y), {width, height, 1});
}

/// The older array copies run on from one row into the next. Calls `copy(done, x, y, width)` for
/// each.
template <class Copy>
void for_each_array_row(CUarray array, std::size_t x, std::size_t y, std::size_t bytes, Copy copy) {
  cudaExtent extent{};
  body::array_info(nullptr, &extent, nullptr, array);
  const std::size_t row_bytes = extent.width * texel_bytes(array);
  const std::size_t rows = std::max<std::size_t>(extent.height, 1);
  require(x < row_bytes && y < rows && bytes <= (rows - y) * row_bytes - x);
  for (std::size_t done = 0; done < bytes; x = 0, ++y) {
    const std::size_t width = std::min(row_bytes - x, bytes - done);
    copy(done, x, y, width);
    done += width;
  }
}

void require_devices(int first, int second) {
  CUdevice device = 0;
  cu::device_get(&device, first);
  cu::device_get(&device, second);
}

}  // namespace

CUDA_MEMCPY3D describe_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return between_rows(to, bytes, from, bytes, bytes, 1, kind);
}

CUDA_MEMCPY3D describe_copy(const cudaMemcpy3DParms& p) {
  const CopySide from = side_of(End::source, p.kind, p.srcArray, p.srcPtr, p.srcPos);
  const CopySide to = side_of(End::destination, p.kind, p.dstArray, p.dstPtr, p.dstPos);
  CUarray array = from.array != nullptr ? from.array : to.array;
  const std::size_t width = p.extent.width * (array != nullptr ? texel_bytes(array) : 1);
  const bool is_one_row = p.extent.height <= 1 && p.extent.depth <= 1;
  for (const CopySide& side : {from, to})
    require(side.array != nullptr || is_one_row || width <= side.pitch, cudaErrorInvalidPitchValue);
  return driver::copy_between(to, from, {width, p.extent.height, p.extent.depth});
}

void body::copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  copy_now(describe_copy(to, from, bytes, kind));
}

void body::copy_async(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                      CUstream stream) {
  copy_later(describe_copy(to, from, bytes, kind), stream);
}

void body::copy_peer(void* to, int to_device, const void* from, int from_device,
                     std::size_t bytes) {
  require_devices(to_device, from_device);
  copy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

void body::copy_peer_async(void* to, int to_device, const void* from, int from_device,
                           std::size_t bytes, CUstream stream) {
  require_devices(to_device, from_device);
  copy_async(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

void body::copy_to_symbol(const void* symbol, const void* from, std::size_t bytes,
                          std::size_t offset, cudaMemcpyKind kind) {
  copy(symbol_at(End::destination, kind, symbol, offset, bytes), from, bytes, kind);
}

void body::copy_to_symbol_async(const void* symbol, const void* from, std::size_t bytes,
                                std::size_t offset, cudaMemcpyKind kind, CUstream stream) {
  copy_async(symbol_at(End::destination, kind, symbol, offset, bytes), from, bytes, kind, stream);
}

void body::copy_from_symbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                            cudaMemcpyKind kind) {
  copy(to, symbol_at(End::source, kind, symbol, offset, bytes), bytes, kind);
}

void body::copy_from_symbol_async(void* to, const void* symbol, std::size_t bytes,
                                  std::size_t offset, cudaMemcpyKind kind, CUstream stream) {
  copy_async(to, symbol_at(End::source, kind, symbol, offset, bytes), bytes, kind, stream);
}

void body::copy_2d(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                   std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  copy_now(between_rows(to, to_pitch, from, from_pitch, width, height, kind));
}

void body::copy_2d_async(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind kind,
                         CUstream stream) {
  copy_later(between_rows(to, to_pitch, from, from_pitch, width, height, kind), stream);
}

void body::copy_2d_to_array(CUarray to, std::size_t x, std::size_t y, const void* from,
                            std::size_t pitch, std::size_t width, std::size_t height,
                            cudaMemcpyKind kind) {
  copy_now(into_array(to, x, y, from, pitch, width, height, kind));
}

void body::copy_2d_to_array_async(CUarray to, std::size_t x, std::size_t y, const void* from,
                                  std::size_t pitch, std::size_t width, std::size_t height,
                                  cudaMemcpyKind kind, CUstream stream) {
  copy_later(into_array(to, x, y, from, pitch, width, height, kind), stream);
}

void body::copy_2d_from_array(void* to, std::size_t pitch, CUarray from, std::size_t x,
                              std::size_t y, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind) {
  copy_now(out_of_array(to, pitch, from, x, y, width, height, kind));
}

void body::copy_2d_from_array_async(void* to, std::size_t pitch, CUarray from, std::size_t x,
                                    std::size_t y, std::size_t width, std::size_t height,
                                    cudaMemcpyKind kind, CUstream stream) {
  copy_later(out_of_array(to, pitch, from, x, y, width, height, kind), stream);
}

void body::copy_2d_between_arrays(CUarray to, std::size_t to_x, std::size_t to_y, CUarray from,
                                  std::size_t from_x, std::size_t from_y, std::size_t width,
                                  std::size_t height, cudaMemcpyKind kind) {
  copy_now(driver::copy_between(array_at(End::destination, kind, to, to_x, to_y),
                                array_at(End::source, kind, from, from_x, from_y),
                                {width, height, 1}));
}

void body::copy_to_array(CUarray to, std::size_t first_x, std::size_t first_y, const void* from,
                         std::size_t bytes, cudaMemcpyKind kind) {
  for_each_array_row(to, first_x, first_y, bytes, [&](auto done, auto x, auto y, auto width) {
    copy_2d_to_array(to, x, y, static_cast<const char*>(from) + done, width, width, 1, kind);
  });
}

void body::copy_from_array(void* to, CUarray from, std::size_t first_x, std::size_t first_y,
                           std::size_t bytes, cudaMemcpyKind kind) {
  for_each_array_row(from, first_x, first_y, bytes, [&](auto done, auto x, auto y, auto width) {
    copy_2d_from_array(static_cast<char*>(to) + done, width, from, x, y, width, 1, kind);
  });
}

void body::copy_3d(const cudaMemcpy3DParms* copy) { copy_now(describe_copy(deref(copy))); }

void body::copy_3d_async(const cudaMemcpy3DParms* copy, CUstream stream) {
  copy_later(describe_copy(deref(copy)), stream);
}

}  // namespace ptxrt::cudart
