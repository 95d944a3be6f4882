// Arrays, mipmapped arrays, and texture and surface objects.
#include "api/arrays.hpp"

#include <algorithm>
#include <cstring>

#include "api/copies.hpp"
#include "cube_map.hpp"

namespace ptxrt::emulator {
namespace {

Sizes limits_of(const TexelLayout& texels, bool for_surfaces) {
  if (texels.is_cube) return max_cube_extent;
  if (texels.is_layered) return max_layered_extent;
  if (texels.dimensions == 3) return max_3d_extent;
  return texels.dimensions == 1 && for_surfaces ? Sizes{max_1d_surface_width, 1, 1} : max_2d_extent;
}

/// An array without memory.
Array lay_out(const CUDA_ARRAY3D_DESCRIPTOR& descriptor) {
  const auto& [width, height, depth, type, channels, flags] = descriptor;
  if ((flags & ~(CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_SURFACE_LDST |
                 CUDA_ARRAY3D_TEXTURE_GATHER)) != 0)
    throw Failure(CUDA_ERROR_NOT_SUPPORTED,
                  "the emulator has only plain, layered and cube-map arrays");
  const bool is_layered = (flags & CUDA_ARRAY3D_LAYERED) != 0;
  const bool is_cube = (flags & CUDA_ARRAY3D_CUBEMAP) != 0;
  require_valid(width != 0 && (is_layered ? depth != 0 : depth == 0 || height != 0),
                "the array lacks a dimension");
  require_valid(
      !is_cube || (width == height && (is_layered ? depth % cube_faces == 0 : depth == cube_faces)),
      "a cube map is square, and has a depth of 6 for each cube");
  require_valid(!is_cube || (flags & CUDA_ARRAY3D_TEXTURE_GATHER) == 0,
                "the flag for gathering is not for a cube map");
  const unsigned dimensions = height == 0 ? 1 : depth == 0 || is_layered || is_cube ? 2 : 3;
  const Sizes extent{width, std::max<std::size_t>(height, 1), std::max<std::size_t>(depth, 1)};
  Array array{{0, type, channels, dimensions, is_layered, extent, 0, is_cube}, descriptor};
  require_known_format(array.texels);
  require_valid(is_within(extent, limits_of(array.texels, array.allows_surfaces())),
                "the array is too large");
  array.texels.pitch_bytes = width * array.texels.texel_bytes();
  return array;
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

void require_known_format(const TexelLayout& texels) {
  require_valid(texels.channels == 1 || texels.channels == 2 || texels.channels == 4,
                "a texel has 1, 2 or 4 channels");
  if (texels.channel_bytes() == 0)
    throw Failure(CUDA_ERROR_NOT_SUPPORTED,
                  "the emulator has only plain integer and float formats");
}

TextureObject texture_of(Context& context, const CUDA_RESOURCE_DESC& resource,
                         const CUDA_TEXTURE_DESC& sampling) {
  constexpr auto kind = TextureObject::Kind::texture;
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY)
    return {kind, context.arrays.at(resource.res.array.hArray).texels, false, sampling};
  if (resource.resType != CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
    return {kind, linear_texels(context, resource), resource.resType == CU_RESOURCE_TYPE_LINEAR,
            sampling};
  const std::vector<CUarray>& levels = context.mipmaps.at(resource.res.mipmap.hMipmappedArray);
  return {kind, context.arrays.at(levels.front()).texels, false, sampling,
          static_cast<unsigned>(levels.size())};
}

TextureObject surface_of(Context& context, CUarray handle) {
  const Array& array = context.arrays.at(handle);
  require_valid(array.allows_surfaces(), "the array was not created for surfaces");
  return {TextureObject::Kind::surface, array.texels, false, {}};
}

void api::array_create(CUarray* handle, const CUDA_ARRAY3D_DESCRIPTOR* descriptor) {
  const LockedContext context;
  CUarray& created = deref(handle);
  Array array = lay_out(deref(descriptor));
  array.texels.base = context->memory.allocate(array.texels.end());
  created = context->arrays.add(array);
}

void api::array_destroy(CUarray handle) {
  const LockedContext context(AfterFault::works);
  const Array& array = context->arrays.at(handle);
  if (array.is_level) return;
  context->memory.free(array.texels.base, AllocationKind::device);
  context->arrays.remove(handle);
}

/// As a GPU's driver does, it brings the number of levels within those that the size allows.
void api::mipmap_create(CUmipmappedArray* handle, const CUDA_ARRAY3D_DESCRIPTOR* descriptor,
                        unsigned wanted_levels) {
  const LockedContext context;
  CUmipmappedArray& created = deref(handle);
  Array first = lay_out(deref(descriptor));
  TexelLayout& texels = first.texels;
  const std::size_t longest = std::ranges::max(std::span(texels.extent).first(texels.dimensions));
  require_valid(longest <= max_2d_mipmap_extent[0], "the array is too large for a mipmap");
  const unsigned count =
      std::clamp(wanted_levels, 1U, static_cast<unsigned>(std::bit_width(longest)));
  texels.base = context->memory.allocate(texels.level(count).base);
  std::vector<CUarray> levels;
  for (unsigned number = 0; number < count; ++number) {
    Array level{texels.level(number), first.descriptor, true};
    const auto [width, height, depth] = level.texels.extent;
    level.descriptor.Width = width;
    level.descriptor.Height = std::min(height, first.descriptor.Height);
    level.descriptor.Depth = std::min(depth, first.descriptor.Depth);
    levels.push_back(context->arrays.add(level));
  }
  created = context->mipmaps.add(std::move(levels));
}

void api::mipmap_level(CUarray* array, CUmipmappedArray handle, unsigned level) {
  const LockedContext context;
  const std::vector<CUarray>& levels = context->mipmaps.at(handle);
  require_valid(level < levels.size(), "the mipmapped array has no such level");
  deref(array) = levels[level];
}

void api::mipmap_destroy(CUmipmappedArray handle) {
  const LockedContext context(AfterFault::works);
  const std::vector<CUarray>& levels = context->mipmaps.at(handle);
  context->memory.free(context->arrays.at(levels.front()).texels.base, AllocationKind::device);
  for (CUarray level : levels) context->arrays.remove(level);
  context->mipmaps.remove(handle);
}

void api::texture_create(CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                         const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  const LockedContext context;
  CUtexObject& created = deref(handle);
  if (view != nullptr)
    throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator has no resource views");
  created = store_object(*context, texture_of(*context, deref(resource), deref(sampling)));
}

void api::texture_destroy(CUtexObject handle) {
  destroy_object(handle, TextureObject::Kind::texture);
}

void api::surface_create(CUsurfObject* handle, const CUDA_RESOURCE_DESC* resource) {
  const LockedContext context;
  CUsurfObject& created = deref(handle);
  require_valid(deref(resource).resType == CU_RESOURCE_TYPE_ARRAY, "a surface needs an array");
  created = store_object(*context, surface_of(*context, resource->res.array.hArray));
}

void api::surface_destroy(CUsurfObject handle) {
  destroy_object(handle, TextureObject::Kind::surface);
}

}  // namespace ptxrt::emulator
