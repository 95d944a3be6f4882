// Arrays, and texture and surface objects. An array is device memory without padding. An object's
// handle is the address of its TextureObject in device memory, so a kernel that uses a destroyed
// object faults. So is a reference's, but for a tag in its highest bits.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <array>

#include "addresses.hpp"

namespace ptxrt::emulator {

/// A width, a height and a depth.
using Sizes = std::array<std::size_t, 3>;

inline bool is_within(const Sizes& extent, const Sizes& limits) {
  return extent[0] <= limits[0] && extent[1] <= limits[1] && extent[2] <= limits[2];
}

// The limits of every GPU from sm_70 on, as the CUDA C++ Programming Guide gives them.
constexpr std::size_t texture_alignment = 512;
constexpr std::size_t texture_pitch_alignment = 32;
constexpr std::size_t max_linear_width = std::size_t{1} << 28U;
constexpr std::size_t max_1d_surface_width = 32768;
constexpr Sizes max_pitched_extent{131072, 65000, 1};
constexpr Sizes max_2d_extent{131072, 65536, 1};
constexpr Sizes max_3d_extent{16384, 16384, 16384};
constexpr Sizes max_layered_extent{32768, 32768, 2048};
constexpr Sizes max_cube_extent{32768, 32768, 2046};
constexpr Sizes max_2d_mipmap_extent{32768, 32768, 1};

/// Texels in device memory.
struct TexelLayout {
  Address base;
  CUarray_format format;
  unsigned channels;
  unsigned dimensions;  ///< From 1 to 3, without the layers.
  bool is_layered;

  /// The width, the height, and the depth or the number of layers; each is at least 1.
  Sizes extent;
  std::size_t pitch_bytes;
  bool is_cube = false;  ///< Each face is a layer, whether or not `is_layered`.

  /// 0 for a format that the emulator does not have.
  [[nodiscard]] std::size_t channel_bytes() const {
    switch (format) {
      case CU_AD_FORMAT_UNSIGNED_INT8:
      case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
      case CU_AD_FORMAT_UNSIGNED_INT16:
      case CU_AD_FORMAT_SIGNED_INT16:
      case CU_AD_FORMAT_HALF:
        return 2;
      case CU_AD_FORMAT_UNSIGNED_INT32:
      case CU_AD_FORMAT_SIGNED_INT32:
      case CU_AD_FORMAT_FLOAT:
        return 4;
      default:
        return 0;
    }
  }
  [[nodiscard]] bool is_signed() const {
    return format == CU_AD_FORMAT_SIGNED_INT8 || format == CU_AD_FORMAT_SIGNED_INT16 ||
           format == CU_AD_FORMAT_SIGNED_INT32;
  }
  [[nodiscard]] std::size_t texel_bytes() const { return channels * channel_bytes(); }
  [[nodiscard]] Address row(std::size_t y, std::size_t z) const {
    return base + pitch_bytes * (y + extent[1] * z);
  }
  [[nodiscard]] Address end() const { return row(0, extent[2]); }

  /// A level of the mipmap that starts with these texels. Each level follows the one before it.
  [[nodiscard]] TexelLayout level(unsigned number) const {
    TexelLayout texels = *this;
    for (; number != 0; --number) {
      texels.base = texels.end();
      for (std::size_t axis = 0; axis < dimensions; ++axis)
        texels.extent.at(axis) = std::max<std::size_t>(texels.extent.at(axis) / 2, 1);
      texels.pitch_bytes = texels.extent[0] * texel_bytes();
    }
    return texels;
  }
};

struct Array {
  TexelLayout texels;
  CUDA_ARRAY3D_DESCRIPTOR descriptor;
  bool is_level = false;  ///< Of a mipmapped array, which owns it.

  [[nodiscard]] bool allows_surfaces() const {
    return (descriptor.Flags & CUDA_ARRAY3D_SURFACE_LDST) != 0;
  }
};

struct TextureObject {
  /// Values that other memory is unlikely to start with.
  enum class Kind : std::uint64_t { texture = 0x7E87'0B1E'C700'0001, surface };

  Kind kind;
  TexelLayout texels;
  bool is_linear;  ///< Linear memory is read by index, and has zeros beyond its ends.
  CUDA_TEXTURE_DESC sampling;
  unsigned mipmap_levels = 1;

  [[nodiscard]] bool gives_floats() const {
    return texels.format == CU_AD_FORMAT_FLOAT || texels.format == CU_AD_FORMAT_HALF ||
           (texels.channel_bytes() < 4 && (sampling.flags & CU_TRSF_READ_AS_INTEGER) == 0);
  }
};

/// A `.texref` or `.surfref` variable.
struct TextureReference {
  // The bits of a handle that istypep tests. The one between them is for samplers.
  static constexpr Address texture_tag = Address{1} << 61U;
  static constexpr Address surface_tag = Address{1} << 63U;

  TextureObject object;
  CUarray_format format = CU_AD_FORMAT_FLOAT;  ///< For the linear memory that it is bound to next.
  unsigned channels = 1;

  /// Leaves it without texels, so that it reads as zeros.
  void unbind() {
    object = {object.kind, {0, format, channels, 1, false, {}, 0}, true, object.sampling};
  }
};

}  // namespace ptxrt::emulator
