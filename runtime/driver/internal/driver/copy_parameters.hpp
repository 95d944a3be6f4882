// Any copy as a CUDA_MEMCPY3D.
#pragma once

#include <cuda.h>

#include <array>
#include <bit>
#include <cstddef>

namespace ptxrt::driver {

/// The source or the destination of a copy.
struct CopySide {
  CUmemorytype type;
  CUdeviceptr address = 0;
  CUarray array = nullptr;
  std::size_t pitch = 0;
  std::size_t height = 0;
  std::array<std::size_t, 3> corner{};  ///< Its x is in bytes.
};

inline CopySide host_side(const void* memory) {
  return {CU_MEMORYTYPE_HOST, std::bit_cast<CUdeviceptr>(memory)};
}
inline CopySide device_side(CUdeviceptr address) { return {CU_MEMORYTYPE_DEVICE, address}; }
inline CopySide unified_side(CUdeviceptr address) { return {CU_MEMORYTYPE_UNIFIED, address}; }
inline CopySide array_side(CUarray array, std::size_t x_bytes, std::size_t y = 0) {
  return {.type = CU_MEMORYTYPE_ARRAY, .array = array, .corner = {x_bytes, y, 0}};
}

/// The extent's width is in bytes. Every kind of address is set, and a driver reads the one that
/// the memory type calls for.
inline CUDA_MEMCPY3D copy_between(const CopySide& to, const CopySide& from,
                                  const std::array<std::size_t, 3>& extent) {
  CUDA_MEMCPY3D copy{};
  copy.srcXInBytes = from.corner[0];
  copy.srcY = from.corner[1];
  copy.srcZ = from.corner[2];
  copy.srcMemoryType = from.type;
  copy.srcHost = std::bit_cast<const void*>(from.address);
  copy.srcDevice = from.address;
  copy.srcArray = from.array;
  copy.srcPitch = from.pitch;
  copy.srcHeight = from.height;
  copy.dstXInBytes = to.corner[0];
  copy.dstY = to.corner[1];
  copy.dstZ = to.corner[2];
  copy.dstMemoryType = to.type;
  copy.dstHost = std::bit_cast<void*>(to.address);
  copy.dstDevice = to.address;
  copy.dstArray = to.array;
  copy.dstPitch = to.pitch;
  copy.dstHeight = to.height;
  copy.WidthInBytes = extent[0];
  copy.Height = extent[1];
  copy.Depth = extent[2];
  return copy;
}

inline CUDA_MEMCPY3D linear_copy(const CopySide& to, const CopySide& from, std::size_t bytes) {
  return copy_between(to, from, {bytes, 1, 1});
}

inline CUDA_MEMCPY3D as_3d(const CUDA_MEMCPY2D& p) {
  const auto address = [](CUmemorytype type, const void* host, CUdeviceptr device) {
    return type == CU_MEMORYTYPE_HOST ? std::bit_cast<CUdeviceptr>(host) : device;
  };
  return copy_between({p.dstMemoryType,
                       address(p.dstMemoryType, p.dstHost, p.dstDevice),
                       p.dstArray,
                       p.dstPitch,
                       0,
                       {p.dstXInBytes, p.dstY, 0}},
                      {p.srcMemoryType,
                       address(p.srcMemoryType, p.srcHost, p.srcDevice),
                       p.srcArray,
                       p.srcPitch,
                       0,
                       {p.srcXInBytes, p.srcY, 0}},
                      {p.WidthInBytes, p.Height, 1});
}

}  // namespace ptxrt::driver
