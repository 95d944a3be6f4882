// Arrays, mipmapped arrays, and texture and surface objects.
#include <algorithm>
#include <array>

#include "common/messages.hpp"
#include "libcudart/bodies.hpp"

namespace ptxrt::cudart {
namespace {

struct ChannelFormat {
  cudaChannelFormatKind kind;
  int bits;
  CUarray_format format;
};

constexpr auto channel_formats = std::to_array<ChannelFormat>({
    {cudaChannelFormatKindUnsigned, 8, CU_AD_FORMAT_UNSIGNED_INT8},
    {cudaChannelFormatKindUnsigned, 16, CU_AD_FORMAT_UNSIGNED_INT16},
    {cudaChannelFormatKindUnsigned, 32, CU_AD_FORMAT_UNSIGNED_INT32},
    {cudaChannelFormatKindSigned, 8, CU_AD_FORMAT_SIGNED_INT8},
    {cudaChannelFormatKindSigned, 16, CU_AD_FORMAT_SIGNED_INT16},
    {cudaChannelFormatKindSigned, 32, CU_AD_FORMAT_SIGNED_INT32},
    {cudaChannelFormatKindFloat, 16, CU_AD_FORMAT_HALF},
    {cudaChannelFormatKindFloat, 32, CU_AD_FORMAT_FLOAT},
});

struct TexelFormat {
  CUarray_format format;
  unsigned channels;
};

cudaChannelFormatDesc describe_channels(const TexelFormat& texel) {
  const ChannelFormat& channel =
      *std::ranges::find(channel_formats, texel.format, &ChannelFormat::format);
  const auto bits = [&](unsigned index) { return index < texel.channels ? channel.bits : 0; };
  return {bits(0), bits(1), bits(2), bits(3), channel.kind};
}

/// A texel has 1, 2 or 4 equal channels.
TexelFormat format_of(const cudaChannelFormatDesc& wanted) {
  if (wanted.f > cudaChannelFormatKindNone)
    throw Failure{stand_in::tell_not_provided("normalised, compressed or video texel formats")};
  for (const ChannelFormat& channel : channel_formats) {
    for (const unsigned count : {1U, 2U, 4U}) {
      const auto [x, y, z, w, kind] = describe_channels({channel.format, count});
      if (x == wanted.x && y == wanted.y && z == wanted.z && w == wanted.w && kind == wanted.f)
        return {channel.format, count};
    }
  }
  throw Failure{cudaErrorInvalidChannelDescriptor};
}

CUDA_RESOURCE_DESC driver_resource(const cudaResourceDesc& given) {
  require(given.resType <= cudaResourceTypePitch2D);
  CUDA_RESOURCE_DESC resource{};
  resource.resType = static_cast<CUresourcetype>(given.resType);
  if (given.resType == cudaResourceTypeLinear) {
    const auto& line = given.res.linear;
    const auto [format, channels] = format_of(line.desc);
    resource.res.linear = {address_of(line.devPtr), format, channels, line.sizeInBytes};
  } else if (given.resType == cudaResourceTypePitch2D) {
    const auto& plane = given.res.pitch2D;
    const auto [format, channels] = format_of(plane.desc);
    resource.res.pitch2D = {address_of(plane.devPtr), format, channels, plane.width, plane.height,
                            plane.pitchInBytes};
  } else if (given.resType == cudaResourceTypeMipmappedArray) {
    resource.res.mipmap.hMipmappedArray =
        reinterpret_cast<CUmipmappedArray>(given.res.mipmap.mipmap);
  } else {
    resource.res.array.hArray = reinterpret_cast<CUarray>(given.res.array.array);
  }
  return resource;
}

void validate_reads(const cudaResourceDesc& resource, const cudaTextureDesc& sampling) {
  cudaChannelFormatDesc channels = resource.res.linear.desc;  // Pitched memory has it there too.
  if (resource.resType == cudaResourceTypeArray)
    body::array_channels(&channels, reinterpret_cast<CUarray>(resource.res.array.array));
  const bool is_mipmap = resource.resType == cudaResourceTypeMipmappedArray;
  if (CUarray first = nullptr; is_mipmap) {
    cu::mipmap_level(&first, reinterpret_cast<CUmipmappedArray>(resource.res.mipmap.mipmap), 0);
    body::array_channels(&channels, first);
  }
  const bool is_float = channels.f == cudaChannelFormatKindFloat;
  if (sampling.readMode == cudaReadModeNormalizedFloat)
    return require(!is_float && channels.x < 32, cudaErrorInvalidNormSetting);
  const bool blends = sampling.filterMode != cudaFilterModePoint ||
                      (is_mipmap && sampling.mipmapFilterMode != cudaFilterModePoint);
  require(is_float || !blends, cudaErrorInvalidFilterSetting);
}

CUDA_TEXTURE_DESC driver_sampling(const cudaTextureDesc& given) {
  CUDA_TEXTURE_DESC sampling{};
  std::ranges::transform(given.addressMode, sampling.addressMode,
                         [](auto mode) { return static_cast<CUaddress_mode>(mode); });
  sampling.filterMode = static_cast<CUfilter_mode>(given.filterMode);
  sampling.maxAnisotropy = given.maxAnisotropy;
  sampling.mipmapFilterMode = static_cast<CUfilter_mode>(given.mipmapFilterMode);
  sampling.mipmapLevelBias = given.mipmapLevelBias;
  sampling.minMipmapLevelClamp = given.minMipmapLevelClamp;
  sampling.maxMipmapLevelClamp = given.maxMipmapLevelClamp;
  std::ranges::copy(given.borderColor, sampling.borderColor);
  sampling.flags = (given.readMode == cudaReadModeElementType ? CU_TRSF_READ_AS_INTEGER : 0U) |
                   (given.normalizedCoords != 0 ? CU_TRSF_NORMALIZED_COORDINATES : 0U) |
                   (given.sRGB != 0 ? CU_TRSF_SRGB : 0U) |
                   (given.seamlessCubemap != 0 ? CU_TRSF_SEAMLESS_CUBEMAP : 0U);
  return sampling;
}

/// The runtime's flags are the driver's.
CUDA_ARRAY3D_DESCRIPTOR driver_array(const cudaChannelFormatDesc* channels, cudaExtent extent,
                                     unsigned flags) {
  const TexelFormat texel = format_of(deref(channels));
  return {extent.width, extent.height, extent.depth, texel.format, texel.channels, flags};
}

}  // namespace

PTXRT_VISIBLE cudaChannelFormatDesc
make_channels(int x, int y, int z, int w, cudaChannelFormatKind kind) asm("cudaCreateChannelDesc");
cudaChannelFormatDesc make_channels(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

void body::array_create_3d(CUarray* array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                           unsigned flags) {
  const CUDA_ARRAY3D_DESCRIPTOR descriptor = driver_array(channels, extent, flags);
  cu::array_create(array, &descriptor);
}

void body::array_create(CUarray* array, const cudaChannelFormatDesc* channels, std::size_t width,
                        std::size_t height, unsigned flags) {
  array_create_3d(array, channels, {width, height, 0}, flags);
}

void body::array_destroy(CUarray array) {
  if (array != nullptr) cu::array_destroy(array);
}

void body::mipmap_create(CUmipmappedArray* mipmap, const cudaChannelFormatDesc* channels,
                         cudaExtent extent, unsigned levels, unsigned flags) {
  const CUDA_ARRAY3D_DESCRIPTOR descriptor = driver_array(channels, extent, flags);
  cu::mipmap_create(mipmap, &descriptor, levels);
}

void body::mipmap_destroy(CUmipmappedArray mipmap) {
  if (mipmap != nullptr) cu::mipmap_destroy(mipmap);
}

void body::array_info(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags,
                      CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  cu::array_descriptor(&descriptor, array);
  if (channels != nullptr)
    *channels = describe_channels({descriptor.Format, descriptor.NumChannels});
  if (extent != nullptr) *extent = {descriptor.Width, descriptor.Height, descriptor.Depth};
  if (flags != nullptr) *flags = descriptor.Flags;
}

void body::array_channels(cudaChannelFormatDesc* channels, CUarray array) {
  array_info(&deref(channels), nullptr, nullptr, array);
}

void body::texture_create(CUtexObject* texture, const cudaResourceDesc* given_resource,
                          const cudaTextureDesc* given_sampling, const void* view) {
  const CUDA_RESOURCE_DESC resource = driver_resource(deref(given_resource));
  validate_reads(*given_resource, deref(given_sampling));
  const CUDA_TEXTURE_DESC sampling = driver_sampling(*given_sampling);
  if (view != nullptr) throw Failure{stand_in::tell_not_provided("resource views")};
  cu::texture_create(texture, &resource, &sampling, nullptr);
}

void body::texture_destroy(CUtexObject texture) {
  if (texture != 0) cu::texture_destroy(texture);
}

void body::surface_create(CUsurfObject* surface, const cudaResourceDesc* given) {
  const CUDA_RESOURCE_DESC resource = driver_resource(deref(given));
  cu::surface_create(surface, &resource);
}

void body::surface_destroy(CUsurfObject surface) {
  if (surface != 0) cu::surface_destroy(surface);
}

}  // namespace ptxrt::cudart
