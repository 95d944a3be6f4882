#include "api/copies.hpp"

#include <cstring>

#include "driver/copy_parameters.hpp"

namespace ptxrt::emulator {
namespace {

Copy::Volume volume_of(Context& context, CUmemorytype type, const void* host, CUdeviceptr device,
                       CUarray array, std::size_t pitch, std::size_t height, const Sizes& corner,
                       const Sizes& extent) {
  const auto [x, y, z] = corner;
  const Sizes end{x + extent[0], y + extent[1], z + extent[2]};
  if (type == CU_MEMORYTYPE_ARRAY) {
    const TexelLayout& texels = context.arrays.at(array).texels;
    const Sizes whole{texels.pitch_bytes, texels.extent[1], texels.extent[2]};
    require_valid(is_within(corner, whole) && is_within(extent, whole) && is_within(end, whole),
                  "the copy does not fit in the array");
    require_valid(x % texels.texel_bytes() == 0 && extent[0] % texels.texel_bytes() == 0,
                  "the copy is not of whole texels");
    return {false, texels.row(y, z) + x, texels.pitch_bytes, texels.extent[1]};
  }
  require_valid(
      type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED,
      "there is no such memory type");
  require_valid((end[1] <= 1 && end[2] <= 1) || pitch >= end[0], "the pitch is less than a row");
  require_valid(end[2] <= 1 || height >= end[1], "the height is less than a slice's rows");
  const Address base = type == CU_MEMORYTYPE_HOST ? std::bit_cast<Address>(host) : device;
  require_valid(base != 0 || extent[0] == 0, "a pointer of the copy is null");
  return {type != CU_MEMORYTYPE_DEVICE, base + x + pitch * (y + height * z), pitch, height};
}

Sizes extent_of(const CUDA_MEMCPY3D& copy) { return {copy.WidthInBytes, copy.Height, copy.Depth}; }

}  // namespace

Segment on_device(const Context& context, CUdeviceptr address, std::size_t bytes) {
  if (bytes == 0) return {};
  try {
    return context.memory.find(address, bytes).part(address, bytes);
  } catch (const Failure& failure) {
    throw Failure(CUDA_ERROR_INVALID_VALUE, failure.what());
  }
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

/// With unified addressing the address tells the kind of memory, whatever the caller has said.
Segment Copy::Volume::row(const Context& context, std::size_t y, std::size_t z,
                          std::size_t bytes) const {
  const Address address = start + pitch * (y + height * z);
  const bool is_pageable = may_be_pageable && !GlobalMemory::is_device_address(start) &&
                           context.memory.holder_of(start) == nullptr;
  return is_pageable ? Segment{0, bytes, std::bit_cast<std::byte*>(address)}
                     : on_device(context, address, bytes);
}

Copy::Copy(Context& context, const CUDA_MEMCPY3D& parameters) : parameters_(parameters) {
  const CUDA_MEMCPY3D& p = parameters;
  from_ = volume_of(context, p.srcMemoryType, p.srcHost, p.srcDevice, p.srcArray, p.srcPitch,
                    p.srcHeight, {p.srcXInBytes, p.srcY, p.srcZ}, extent_of(p));
  to_ = volume_of(context, p.dstMemoryType, p.dstHost, p.dstDevice, p.dstArray, p.dstPitch,
                  p.dstHeight, {p.dstXInBytes, p.dstY, p.dstZ}, extent_of(p));
}

void Copy::operator()(Context& context) const {
  const auto [bytes, rows, slices] = extent_of(parameters_);
  if (bytes == 0 || rows == 0 || slices == 0) return;
  for (const Volume& side : {from_, to_})
    static_cast<void>(side.row(context, rows - 1, slices - 1, bytes));
  for (std::size_t z = 0; z < slices; ++z) {
    for (std::size_t y = 0; y < rows; ++y)
      copy_bytes(context, to_.row(context, y, z, bytes), from_.row(context, y, z, bytes));
  }
}

void api::copy_3d(const CUDA_MEMCPY3D* parameters, CUstream stream) {
  const LockedContext context;
  enqueue(*context, stream, Copy(*context, deref(parameters)));
}

void api::copy_2d(const CUDA_MEMCPY2D* parameters, CUstream stream) {
  const CUDA_MEMCPY3D copy = driver::as_3d(deref(parameters));
  copy_3d(&copy, stream);
}

void api::upload(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  const CUDA_MEMCPY3D copy =
      driver::linear_copy(driver::device_side(to), driver::host_side(from), bytes);
  copy_3d(&copy, stream);
}

void api::download(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  const CUDA_MEMCPY3D copy =
      driver::linear_copy(driver::host_side(to), driver::device_side(from), bytes);
  copy_3d(&copy, stream);
}

void api::copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  const CUDA_MEMCPY3D copy =
      driver::linear_copy(driver::device_side(to), driver::device_side(from), bytes);
  copy_3d(&copy, stream);
}

}  // namespace ptxrt::emulator
