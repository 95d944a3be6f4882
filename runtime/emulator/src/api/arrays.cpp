// Arrays, and texture and surface objects.
#include <algorithm>
#include <cstring>

#include "api/copies.hpp"

namespace ptxrt::emulator {
namespace {

Sizes limits_of(const TexelLayout& texels, bool for_surfaces) {
  if (texels.is_layered) return max_layered_extent;
  if (texels.dimensions == 3) return max_3d_extent;
  return texels.dimensions == 1 && for_surfaces ? Sizes{max_1d_surface_width, 1, 1} : max_2d_extent;
}

void require_known_format(const TexelLayout& texels) {
  require_valid(texels.channels == 1 || texels.channels == 2 || texels.channels == 4,
                "a texel has 1, 2 or 4 channels");
  if (texels.channel_bytes() == 0)
    throw Failure(CUDA_ERROR_NOT_SUPPORTED,
                  "the emulator has only plain integer and float formats");
}

TexelLayout linear_texels(const Context& context, const CUDA_RESOURCE_DESC& resource) {
  const auto& line = resource.res.linear;
  const auto& plane = resource.res.pitch2D;
  const bool is_line = resource.resType == CU_RESOURCE_TYPE_LINEAR;
  TexelLayout texels = is_line ? TexelLayout{line.devPtr, line.format, line.numChannels, 1,
                                             false,       {1, 1, 1},   line.sizeInBytes}
                               : TexelLayout{plane.devPtr,
                                             plane.format,
                                             plane.numChannels,
                                             2,
                                             false,
                                             {plane.width, plane.height, 1},
                                             plane.pitchInBytes};
  require_known_format(texels);
  if (is_line) texels.extent[0] = line.sizeInBytes / texels.texel_bytes();
  const Sizes limits = is_line ? Sizes{max_linear_width, 1, 1} : max_pitched_extent;
  require_valid(is_within({1, 1, 1}, texels.extent) && is_within(texels.extent, limits),
                "the texture is empty or too large");
  require_valid(texels.base % texture_alignment == 0, "the address is not aligned for a texture");
  const std::size_t row_bytes = texels.extent[0] * texels.texel_bytes();
  require_valid(is_line || (texels.pitch_bytes % texture_pitch_alignment == 0 &&
                            texels.pitch_bytes >= row_bytes),
                "the pitch is less than a row, or not aligned for a texture");
  on_device(context, texels.base, texels.row(texels.extent[1] - 1, 0) + row_bytes - texels.base);
  return texels;
}

Address store_object(Context& context, const TextureObject& object) {
  const Address handle = context.memory.allocate_variable(ptx::Space::global, sizeof object);
  std::memcpy(context.memory.find(handle, sizeof object).host, &object, sizeof object);
  return handle;
}

void destroy_object(Address handle, TextureObject::Kind kind) {
  const LockedContext context(AfterFault::works);
  require_valid(
      context->memory.size_at(handle) == sizeof(TextureObject) &&
          std::memcmp(context->memory.find(handle, sizeof kind).host, &kind, sizeof kind) == 0,
      "there is no such object, or it has been destroyed");
  context->memory.free(handle, AllocationKind::variable);
}

}  // namespace

void api::array_create(CUarray* handle, const CUDA_ARRAY3D_DESCRIPTOR* descriptor) {
  const LockedContext context;
  CUarray& created = deref(handle);
  const auto& [width, height, depth, type, channels, flags] = deref(descriptor);
  if ((flags & ~(CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_TEXTURE_GATHER)) !=
      0)
    throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator has only plain and layered arrays");
  const bool is_layered = (flags & CUDA_ARRAY3D_LAYERED) != 0;
  require_valid(width != 0 && (is_layered ? depth != 0 : depth == 0 || height != 0),
                "the array lacks a dimension");
  const unsigned dimensions = height == 0 ? 1 : depth == 0 || is_layered ? 2 : 3;
  Array array{{0,
               type,
               channels,
               dimensions,
               is_layered,
               {width, std::max<std::size_t>(height, 1), std::max<std::size_t>(depth, 1)},
               0},
              *descriptor};
  TexelLayout& texels = array.texels;
  require_known_format(texels);
  require_valid(is_within(texels.extent, limits_of(texels, array.allows_surfaces())),
                "the array is too large");
  texels.pitch_bytes = width * texels.texel_bytes();
  texels.base = context->memory.allocate(texels.row(0, texels.extent[2]));
  created = context->arrays.add(array);
}

void api::array_destroy(CUarray handle) {
  const LockedContext context(AfterFault::works);
  context->memory.free(context->arrays.at(handle).texels.base, AllocationKind::device);
  context->arrays.remove(handle);
}

void api::texture_create(CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                         const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  const LockedContext context;
  CUtexObject& created = deref(handle);
  const CUresourcetype type = deref(resource).resType;
  if (view != nullptr || type == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
    throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator has no mipmaps or resource views");
  const TexelLayout texels = type == CU_RESOURCE_TYPE_ARRAY
                                 ? context->arrays.at(resource->res.array.hArray).texels
                                 : linear_texels(*context, *resource);
  created = store_object(*context, {TextureObject::Kind::texture, texels,
                                    type == CU_RESOURCE_TYPE_LINEAR, deref(sampling)});
}

void api::texture_destroy(CUtexObject handle) {
  destroy_object(handle, TextureObject::Kind::texture);
}

void api::surface_create(CUsurfObject* handle, const CUDA_RESOURCE_DESC* resource) {
  const LockedContext context;
  CUsurfObject& created = deref(handle);
  require_valid(deref(resource).resType == CU_RESOURCE_TYPE_ARRAY, "a surface needs an array");
  const Array& array = context->arrays.at(resource->res.array.hArray);
  require_valid(array.allows_surfaces(), "the array was not created for surfaces");
  created = store_object(*context, {TextureObject::Kind::surface, array.texels, false, {}});
}

void api::surface_destroy(CUsurfObject handle) {
  destroy_object(handle, TextureObject::Kind::surface);
}

}  // namespace ptxrt::emulator
