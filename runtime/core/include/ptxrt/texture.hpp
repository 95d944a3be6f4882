// Texture and surface objects.
#pragma once

#include "ptxrt/argument.hpp"
#include "ptxrt/array.hpp"

namespace ptxrt {

/// What a coordinate outside the texture reads. `wrap` and `mirror` need normalized coordinates.
enum class AddressMode { clamp, border, wrap, mirror };

enum class FilterMode { point, linear };

/// As cudaTextureDesc.
struct TextureOptions {
  std::array<AddressMode, 3> address_modes{};  ///< For x, y and z.
  FilterMode filter = FilterMode::point;       ///< `linear` needs texels that are read as floats.
  bool normalized_coordinates = false;         ///< Coordinates run from 0 to 1.

  /// Reads integers of 8 or 16 bits as floats from 0 or -1 to 1, as cudaReadModeNormalizedFloat.
  bool normalized_values = false;

  std::array<float, 4> border_color{};

  /// For linear or pitched memory, as in ArrayOptions. An array has its own.
  std::optional<TexelFormat> format{};
};

/// A texture object; see Context::create_texture(). As a kernel argument it is a
/// cudaTextureObject_t. It keeps its memory alive, and copies refer to the same object.
class Texture : public detail::ObjectHandle {
 public:
  using ObjectHandle::ObjectHandle;
};

/// A surface object, through which a kernel also writes to an array. Otherwise as Texture.
class Surface : public detail::ObjectHandle {
 public:
  using ObjectHandle::ObjectHandle;
};

}  // namespace ptxrt
