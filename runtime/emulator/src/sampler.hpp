#pragma once

#include <optional>

#include "sanitizer/register_shadow.hpp"
#include "texture.hpp"

namespace ptxrt::emulator {

/// The object that a handle names. Throws a Failure unless it is a live one of this kind.
TextureObject find_texture_object(Warp& warp, unsigned lane, Address handle,
                                  TextureObject::Kind kind);

/// One lane's fetch from a texture.
class Sampler {
 public:
  /// The bits of four channels, each a float or a 32-bit integer.
  using Texel = std::array<std::uint32_t, 4>;
  using Position = std::array<double, 3>;
  using Index = std::array<std::int64_t, 3>;

  Sampler(Warp& warp, unsigned lane, Address handle, std::uint32_t layer);

  /// A float coordinate in units of texels.
  [[nodiscard]] double in_texels(float coordinate, std::size_t axis) const;

  /// The texel at an index, to which the address modes apply.
  Texel fetch(Index index);

  /// The value at a position, by the texture's filter.
  Texel sample(const Position& position);

  /// One channel of the four texels that bilinear filtering would blend.
  Texel gather(const Position& position, std::size_t channel);

  /// Not `defined` if a texel that was read is undefined.
  [[nodiscard]] Origin origin() const { return origin_; }

 private:
  /// Nothing for the border.
  [[nodiscard]] std::optional<std::size_t> addressed(std::int64_t index, std::size_t axis) const;
  [[nodiscard]] std::uint32_t converted(std::uint32_t bits) const;

  Warp& warp_;
  unsigned lane_;
  TextureObject texture_;
  std::size_t layer_;
  Origin origin_ = defined;
};

}  // namespace ptxrt::emulator
