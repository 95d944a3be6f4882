#pragma once

#include <optional>

#include "cube_map.hpp"
#include "sanitizer/register_shadow.hpp"
#include "texture.hpp"

namespace ptxrt::emulator {

/// The object or the reference that a handle names. Throws a Failure unless it is a live one of
/// this kind.
TextureObject find_texture_object(Warp& warp, unsigned lane, Address handle,
                                  TextureObject::Kind kind);

/// One lane's fetch from a texture.
class Sampler {
 public:
  /// The bits of four channels, each a float or a 32-bit integer.
  using Texel = std::array<std::uint32_t, 4>;

  /// Coordinates as a kernel gives them: normalised or in texels, as the texture says.
  using Point = std::array<double, 3>;
  using Index = std::array<std::int64_t, 3>;

  /// The `offsets` are in texels, and apply to every fetch.
  Sampler(Warp& warp, unsigned lane, Address handle, std::uint32_t layer, const Index& offsets);

  /// Selects the face of the layer's cube that a direction points at, and returns the point on it.
  Point select_face(const Direction& direction);

  /// Where a direction meets the plane of the selected face.
  [[nodiscard]] Point on_face(const Direction& direction) const;

  /// The mipmap level for a footprint whose sides are these differences of points.
  [[nodiscard]] double level_of_detail(const Point& along_x, const Point& along_y) const;

  /// The value at a point, by the texture's filters, its bias and its limits for the level.
  Texel sample(const Point& point, double level);

  /// The texel at an index, which is clamped or has the border. A level that is not there has
  /// zeros.
  Texel load(const Index& index, std::uint32_t level);

  /// As load(), for a multi-sample fetch. A texture has one sample, and zeros beyond its edges.
  Texel load_sample(const Index& index, std::uint32_t sample);

  /// One channel of the four texels of level 0 that bilinear filtering would blend.
  Texel gather(const Point& point, std::size_t channel);

  /// Not `defined` if a texel that was read is undefined.
  [[nodiscard]] Origin origin() const { return origin_; }

 private:
  class WeightedSum;
  using Position = std::array<double, 3>;  ///< In texels of the selected level.

  [[nodiscard]] bool is_normalized() const;
  [[nodiscard]] bool is_seamless() const;
  [[nodiscard]] bool clamps(std::size_t axis) const;
  [[nodiscard]] bool filters_linearly() const;
  [[nodiscard]] Position position_of(const Point& point) const;
  [[nodiscard]] Index nearest(const Point& point) const;
  [[nodiscard]] Index clamped(Index index) const;
  [[nodiscard]] bool is_beyond_corner(const Index& index) const;
  void add_level(WeightedSum& sum, const Point& point, unsigned level, std::int64_t weight);
  void add_texel(WeightedSum& sum, const Index& index, std::int64_t weight);
  Texel fetch(const Index& index);
  Texel fetch_across_edge(const Index& index);
  Texel read(std::size_t x, std::size_t y, std::size_t z);

  /// Nothing for the border.
  [[nodiscard]] std::optional<std::size_t> addressed(std::int64_t index, std::size_t axis) const;
  [[nodiscard]] std::uint32_t converted(std::uint32_t bits, std::size_t channel) const;

  Warp& warp_;
  unsigned lane_;
  TextureObject texture_;
  TexelLayout texels_;  ///< Of the selected level.
  Index offsets_;
  std::uint32_t wanted_layer_;
  std::size_t layer_;  ///< Each face of a cube is a layer.
  Origin origin_ = defined;
};

}  // namespace ptxrt::emulator
