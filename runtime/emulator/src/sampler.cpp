#include "sampler.hpp"

#include <cmath>
#include <cstring>

#include "arithmetic/formats.hpp"
#include "failure.hpp"
#include "sanitizer/findings.hpp"
#include "sanitizer/sanitizer.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

/// Weights and mipmap levels have 8 fractional bits.
constexpr std::int64_t fixed_one = 256;

/// Linear filtering blends the texel at `index` with the next, which has the `weight`.
struct Blend {
  std::int64_t index;
  std::int64_t weight;

  /// The part of `total` that goes to the first texel or to the next. A tie may go to either.
  [[nodiscard]] std::int64_t share(std::int64_t total, bool of_next, bool ties_go_to_next) const {
    const std::int64_t next =
        (total * weight + fixed_one / 2 - (ties_go_to_next ? 0 : 1)) / fixed_one;
    return of_next ? next : total - next;
  }
};

Blend blend_at(double position) {
  const auto steps = static_cast<std::int64_t>(std::floor((position - 0.5) * fixed_one + 0.5));
  return {steps >> 8U, steps & (fixed_one - 1)};
}

/// The linear value of an sRGB channel, to the precision of an H100's table.
double from_srgb(double value) {
  const double linear = value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
  const double step = std::ldexp(1.0, std::max(std::ilogb(linear), -7) - 7);
  return std::round(linear / step) * step;
}

std::int64_t in_steps(double level) {
  return std::isnan(level) ? 0
                           : static_cast<std::int64_t>(std::clamp(level, -64.0, 64.0) * fixed_one);
}

/// An H100's estimate of a vector's length.
double estimated_length(std::array<double, 3> vector) {
  for (double& component : vector) component = std::isnan(component) ? 0 : std::abs(component);
  std::ranges::sort(vector);
  return vector[2] + vector[1] * 11 / 32 + vector[0] / 4;
}

Sampler::Texel border_of(const TextureObject& texture) {
  Sampler::Texel texel{};
  if (!texture.is_linear)
    std::memcpy(texel.data(), texture.sampling.borderColor,
                texture.texels.channels * sizeof(float));
  return texel;
}

}  // namespace

class Sampler::WeightedSum {
 public:
  void add(const Texel& texel, std::int64_t weight) {
    for (std::size_t channel = 0; channel < sums_.size(); ++channel)
      sums_.at(channel) += static_cast<double>(weight) * std::bit_cast<float>(texel.at(channel));
  }

  [[nodiscard]] Texel texel() const {
    Texel texel{};
    std::ranges::transform(sums_, texel.begin(), [](double sum) {
      return std::bit_cast<std::uint32_t>(static_cast<float>(sum / fixed_one));
    });
    return texel;
  }

 private:
  std::array<double, 4> sums_{};
};

TextureObject find_texture_object(Warp& warp, unsigned lane, Address handle,
                                  TextureObject::Kind kind) {
  warp.set_fault_lane(lane);
  const GlobalMemory& memory = warp.launch().memory;
  TextureObject object{};
  const Address address = handle % TextureReference::texture_tag;
  if (memory.size_at(address) == (address == handle ? sizeof object : sizeof(TextureReference)))
    std::memcpy(&object, memory.find(address, sizeof object).host, sizeof object);
  if (object.kind == kind) return object;
  throw Failure(CUDA_ERROR_ILLEGAL_ADDRESS,
                support::format("{:#x} is not a {} object; was it destroyed?", handle,
                                kind == TextureObject::Kind::texture ? "texture" : "surface"));
}

Sampler::Sampler(Warp& warp, unsigned lane, Address handle, std::uint32_t layer,
                 const Index& offsets)
    : warp_(warp),
      lane_(lane),
      texture_(find_texture_object(warp, lane, handle, TextureObject::Kind::texture)),
      texels_(texture_.texels),
      offsets_(offsets),
      wanted_layer_(layer),
      layer_(texels_.is_layered ? std::min<std::size_t>(layer, texels_.extent[2] - 1) : 0) {}

bool Sampler::is_normalized() const {
  return (texture_.sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0 || texels_.is_cube;
}

bool Sampler::is_seamless() const {
  return texels_.is_cube && (texture_.sampling.flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0;
}

bool Sampler::clamps(std::size_t axis) const {
  const CUaddress_mode mode = texture_.sampling.addressMode[axis];
  return !is_seamless() && mode != CU_TR_ADDRESS_MODE_BORDER &&
         (mode == CU_TR_ADDRESS_MODE_CLAMP || !is_normalized());
}

Sampler::Point Sampler::select_face(const Direction& direction) {
  if (!texels_.is_cube && texels_.base != 0)
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  "the fetch needs a cube map, but the texture is none");
  const std::size_t cubes = std::max<std::size_t>(texels_.extent[2] / cube_faces, 1);
  layer_ = std::min<std::size_t>(wanted_layer_, cubes - 1) * cube_faces + face_of(direction);
  return on_face(direction);
}

Sampler::Point Sampler::on_face(const Direction& direction) const {
  const auto [s, t] = project(direction, layer_ % cube_faces);
  return {s, t, 0};
}

/// An H100 takes the longest of the footprint's sides and of 11/16 of its diagonals.
double Sampler::level_of_detail(const Point& along_x, const Point& along_y) const {
  if (texture_.sampling.maxAnisotropy > 1)
    warn_once(
        "the emulator filters isotropically, though a texture asks for anisotropic filtering");
  double longest = 0;
  for (const auto& [of_x, of_y] :
       {std::pair(1.0, 0.0), {0.0, 1.0}, {11.0 / 16, 11.0 / 16}, {11.0 / 16, -11.0 / 16}}) {
    Position vector{};
    for (std::size_t axis = 0; axis < texels_.dimensions; ++axis) {
      vector.at(axis) = (of_x * along_x.at(axis) + of_y * along_y.at(axis)) *
                        static_cast<double>(texture_.texels.extent.at(axis));
    }
    longest = std::max(longest, estimated_length(vector));
  }
  return std::round(std::log2(longest) * fixed_one) / fixed_one;
}

Sampler::Position Sampler::position_of(const Point& point) const {
  Position position{};
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    const double scale = is_normalized() || texture_.mipmap_levels > 1
                             ? static_cast<double>(texels_.extent.at(axis))
                             : 1;
    const double scaled = point.at(axis) * scale;
    position.at(axis) = (std::isnan(scaled) ? 0 : std::clamp(scaled, -0x1p40, 0x1p40)) +
                        static_cast<double>(offsets_.at(axis));
  }
  return position;
}

std::optional<std::size_t> Sampler::addressed(std::int64_t index, std::size_t axis) const {
  const auto size = static_cast<std::int64_t>(texels_.extent.at(axis));
  if (index >= 0 && index < size) return index;
  const CUaddress_mode mode = texture_.sampling.addressMode[axis];
  if (mode == CU_TR_ADDRESS_MODE_BORDER || texture_.is_linear) return std::nullopt;
  if (clamps(axis)) return index < 0 ? 0 : size - 1;
  const std::int64_t period = mode == CU_TR_ADDRESS_MODE_WRAP ? size : 2 * size;
  const std::int64_t within = (index % period + period) % period;
  return within < size ? within : period - 1 - within;
}

std::uint32_t Sampler::converted(std::uint32_t bits, std::size_t channel) const {
  const auto of_float = [](double value) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  };
  const CUarray_format type = texture_.texels.format;
  const std::size_t bytes = texture_.texels.channel_bytes();
  if (type == CU_AD_FORMAT_HALF) return of_float(f16_format.value_of(bits));
  if (bytes == sizeof bits) return bits;
  const IntegerFormat integer{static_cast<std::uint8_t>(8 * bytes), texture_.texels.is_signed()};
  const std::int64_t value = integer.element(bits, 0);
  if ((texture_.sampling.flags & CU_TRSF_READ_AS_INTEGER) != 0)
    return static_cast<std::uint32_t>(value);
  const bool is_alpha = channel != 0 && channel + 1 == texels_.channels;
  if ((texture_.sampling.flags & CU_TRSF_SRGB) != 0 && type == CU_AD_FORMAT_UNSIGNED_INT8 &&
      !is_alpha)
    return of_float(from_srgb(static_cast<double>(value) / 255));
  return of_float(
      std::max(static_cast<double>(value) / static_cast<double>(integer.highest()), -1.0));
}

Sampler::Texel Sampler::read(std::size_t x, std::size_t y, std::size_t z) {
  const MemoryAccess memory = warp_.memory().translate(
      ptx::Space::global, AccessKind::read, texels_.row(y, z) + x * texels_.texel_bytes(),
      texels_.texel_bytes(), lane_);
  if (Sanitizer* sanitizer = warp_.sanitizer()) {
    sanitizer->read(warp_, lane_, memory, false);
    origin_ = std::max(origin_, sanitizer->origin_of(warp_, lane_, memory, 0, memory.size));
  }
  Texel texel{};
  for (std::size_t channel = 0; channel < texels_.channels; ++channel) {
    std::memcpy(&texel.at(channel), memory.host + channel * texels_.channel_bytes(),
                texels_.channel_bytes());
    texel.at(channel) = converted(texel.at(channel), channel);
  }
  return texel;
}

Sampler::Texel Sampler::fetch(const Index& index) {
  if (is_beyond_corner(index)) {
    if (!texture_.gives_floats()) return fetch(clamped(index));
    WeightedSum sum;
    add_texel(sum, index, fixed_one);
    return sum.texel();
  }
  if (is_seamless()) return fetch_across_edge(index);
  std::array<std::size_t, 3> at{0, 0, layer_};
  for (std::size_t axis = 0; axis < texels_.dimensions; ++axis) {
    const auto within = addressed(index.at(axis), axis);
    if (!within) return border_of(texture_);
    at.at(axis) = *within;
  }
  return read(at[0], at[1], at[2]);
}

Sampler::Index Sampler::clamped(Index index) const {
  for (std::size_t axis = 0; axis < texels_.dimensions; ++axis) {
    const auto size = static_cast<std::int64_t>(texels_.extent.at(axis));
    index.at(axis) = std::max<std::int64_t>(std::min(index.at(axis), size - 1), 0);
  }
  return index;
}

bool Sampler::is_beyond_corner(const Index& index) const {
  return is_seamless() && index[0] != clamped(index)[0] && index[1] != clamped(index)[1];
}

/// Beyond the edge of a seamless cube's face lies the next face.
Sampler::Texel Sampler::fetch_across_edge(const Index& index) {
  const auto size = static_cast<double>(texels_.extent[0]);
  const auto centre = [&](std::int64_t at) { return (static_cast<double>(at) + 0.5) / size; };
  const Direction direction =
      direction_to({centre(index[0]), centre(index[1])}, layer_ % cube_faces);
  const unsigned face = face_of(direction);
  const auto [s, t] = project(direction, face);
  const Index at =
      clamped({static_cast<std::int64_t>(s * size), static_cast<std::int64_t>(t * size)});
  return read(at[0], at[1], layer_ - layer_ % cube_faces + face);
}

/// Beyond the corner of a seamless cube there is no texel, so the three that meet there share its
/// weight.
void Sampler::add_texel(WeightedSum& sum, const Index& index, std::int64_t weight) {
  if (weight == 0) return;
  if (!is_beyond_corner(index)) return sum.add(fetch(index), weight);
  const Index own = clamped(index);
  const std::int64_t third = (weight + 1) / 3;
  add_texel(sum, own, weight - 2 * third);
  add_texel(sum, {index[0], own[1]}, third);
  add_texel(sum, {own[0], index[1]}, third);
}

Sampler::Index Sampler::nearest(const Point& point) const {
  Index index{};
  std::ranges::transform(position_of(point), index.begin(),
                         [](double at) { return static_cast<std::int64_t>(std::floor(at)); });
  return is_seamless() ? clamped(index) : index;
}

bool Sampler::filters_linearly() const {
  return texture_.sampling.filterMode != CU_TR_FILTER_MODE_POINT && !texture_.is_linear;
}

/// An H100 divides a level's weight along z, then x, then y, and rounds each time. It samples a
/// line as a plane of one row, on that row's edge.
void Sampler::add_level(WeightedSum& sum, const Point& point, unsigned level, std::int64_t weight) {
  texels_ = texture_.texels.level(level);
  if (!filters_linearly()) return add_texel(sum, nearest(point), weight);
  Position position = position_of(point);
  for (std::size_t axis = 0; axis < texels_.dimensions; ++axis) {
    const double end = static_cast<double>(texels_.extent.at(axis));
    if (clamps(axis)) position.at(axis) = std::max(std::min(position.at(axis), end - 0.5), 0.5);
  }
  const Blend x = blend_at(position[0]);
  const Blend y = blend_at(position[1]);
  const Blend z = texels_.dimensions == 3 ? blend_at(position[2]) : Blend{};
  const bool has_border_row =
      texels_.dimensions == 1 && texture_.sampling.addressMode[1] == CU_TR_ADDRESS_MODE_BORDER;
  for (unsigned corner = 0; corner < 8; ++corner) {
    const auto is_next = [&](unsigned axis) { return (corner >> axis & 1U) != 0; };
    const auto step = [&](unsigned axis) { return is_next(axis) ? 1 : 0; };
    const std::int64_t share = y.share(
        x.share(z.share(weight, is_next(2), false), is_next(0), true), is_next(1), is_next(0));
    const Index index{x.index + step(0), y.index + step(1), z.index + step(2)};
    has_border_row&& index[1] != 0 ? sum.add(border_of(texture_), share)
                                   : add_texel(sum, index, share);
  }
}

Sampler::Texel Sampler::sample(const Point& point, double level) {
  const CUDA_TEXTURE_DESC& sampling = texture_.sampling;
  std::int64_t steps = in_steps(level) + in_steps(sampling.mipmapLevelBias);
  steps = std::min(steps, in_steps(sampling.maxMipmapLevelClamp));
  steps = std::max(steps, in_steps(sampling.minMipmapLevelClamp));
  steps = std::clamp<std::int64_t>(steps, 0, (texture_.mipmap_levels - 1) * fixed_one);
  if (sampling.mipmapFilterMode == CU_TR_FILTER_MODE_POINT)
    steps = (steps + fixed_one / 2) / fixed_one * fixed_one;
  const auto finer = static_cast<unsigned>(steps / fixed_one);
  const std::int64_t coarser_weight = steps % fixed_one;
  if (coarser_weight == 0 && !filters_linearly()) {
    texels_ = texture_.texels.level(finer);
    return fetch(nearest(point));
  }
  WeightedSum sum;
  add_level(sum, point, finer, fixed_one - coarser_weight);
  if (coarser_weight != 0) add_level(sum, point, finer + 1, coarser_weight);
  return sum.texel();
}

Sampler::Texel Sampler::load(const Index& index, std::uint32_t level) {
  if (level >= texture_.mipmap_levels) return {};
  texels_ = texture_.texels.level(level);
  texture_.sampling.flags &= ~CU_TRSF_NORMALIZED_COORDINATES;  // So an index never wraps.
  return fetch({index[0] + offsets_[0], index[1] + offsets_[1], index[2] + offsets_[2]});
}

Sampler::Texel Sampler::load_sample(const Index& index, std::uint32_t sample) {
  const auto is_inside = [&](std::size_t axis) {
    return static_cast<std::size_t>(index.at(axis) + offsets_.at(axis)) < texels_.extent.at(axis);
  };
  return sample == 0 && is_inside(0) && is_inside(1) && wanted_layer_ == layer_ ? load(index, 0)
                                                                                : Texel{};
}

Sampler::Texel Sampler::gather(const Point& point, std::size_t channel) {
  const Position position = position_of(point);
  const std::int64_t x = blend_at(position[0]).index;
  const std::int64_t y = blend_at(position[1]).index;
  return {fetch({x, y + 1}).at(channel), fetch({x + 1, y + 1}).at(channel),
          fetch({x + 1, y}).at(channel), fetch({x, y}).at(channel)};
}

}  // namespace ptxrt::emulator
