#include "sampler.hpp"

#include <cmath>
#include <cstring>

#include "arithmetic/formats.hpp"
#include "failure.hpp"
#include "sanitizer/sanitizer.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

/// Linear filtering blends the texel at `index` with the next, whose weight has 8 fractional bits.
struct Blend {
  std::int64_t index;
  double weight;
};

Blend blend_at(double position) {
  const double steps = std::floor((position - 0.5) * 256 + 0.5);
  const double index = std::floor(steps / 256);
  return {static_cast<std::int64_t>(index), steps / 256 - index};
}

}  // namespace

TextureObject find_texture_object(Warp& warp, unsigned lane, Address handle,
                                  TextureObject::Kind kind) {
  warp.set_fault_lane(lane);
  const GlobalMemory& memory = warp.launch().memory;
  TextureObject object{};
  if (memory.size_at(handle) == sizeof object)
    std::memcpy(&object, memory.find(handle, sizeof object).host, sizeof object);
  if (object.kind == kind) return object;
  throw Failure(CUDA_ERROR_ILLEGAL_ADDRESS,
                support::format("{:#x} is not a {} object; was it destroyed?", handle,
                                kind == TextureObject::Kind::texture ? "texture" : "surface"));
}

Sampler::Sampler(Warp& warp, unsigned lane, Address handle, std::uint32_t layer)
    : warp_(warp),
      lane_(lane),
      texture_(find_texture_object(warp, lane, handle, TextureObject::Kind::texture)),
      layer_(texture_.texels.is_layered
                 ? std::min<std::size_t>(layer, texture_.texels.extent[2] - 1)
                 : 0) {}

double Sampler::in_texels(float coordinate, std::size_t axis) const {
  const bool is_normalized = (texture_.sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  const double scale = is_normalized ? static_cast<double>(texture_.texels.extent.at(axis)) : 1;
  return std::isnan(coordinate) ? 0 : std::clamp(coordinate * scale, -0x1p40, 0x1p40);
}

std::optional<std::size_t> Sampler::addressed(std::int64_t index, std::size_t axis) const {
  const auto size = static_cast<std::int64_t>(texture_.texels.extent.at(axis));
  if (index >= 0 && index < size) return index;
  const CUaddress_mode mode = texture_.sampling.addressMode[axis];
  if (mode == CU_TR_ADDRESS_MODE_BORDER || texture_.is_linear) return std::nullopt;
  if (mode == CU_TR_ADDRESS_MODE_CLAMP ||
      (texture_.sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) == 0)
    return index < 0 ? 0 : size - 1;
  const std::int64_t period = mode == CU_TR_ADDRESS_MODE_WRAP ? size : 2 * size;
  const std::int64_t within = (index % period + period) % period;
  return within < size ? within : period - 1 - within;
}

std::uint32_t Sampler::converted(std::uint32_t bits) const {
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
  return of_float(
      std::max(static_cast<double>(value) / static_cast<double>(integer.highest()), -1.0));
}

Sampler::Texel Sampler::fetch(Index index) {
  const TexelLayout& texels = texture_.texels;
  Texel texel{};
  std::array<std::size_t, 3> at{0, 0, layer_};
  for (std::size_t axis = 0; axis < texels.dimensions; ++axis) {
    const auto within = addressed(index.at(axis), axis);
    if (!within) {
      if (!texture_.is_linear)
        std::memcpy(texel.data(), texture_.sampling.borderColor, texels.channels * sizeof(float));
      return texel;
    }
    at.at(axis) = *within;
  }
  const MemoryAccess memory = warp_.memory().translate(
      ptx::Space::global, AccessKind::read, texels.row(at[1], at[2]) + at[0] * texels.texel_bytes(),
      texels.texel_bytes(), lane_);
  if (Sanitizer* sanitizer = warp_.sanitizer()) {
    sanitizer->read(warp_, lane_, memory, false);
    origin_ = std::max(origin_, sanitizer->origin_of(warp_, lane_, memory, 0, memory.size));
  }
  for (std::size_t channel = 0; channel < texels.channels; ++channel) {
    std::memcpy(&texel.at(channel), memory.host + channel * texels.channel_bytes(),
                texels.channel_bytes());
    texel.at(channel) = converted(texel.at(channel));
  }
  return texel;
}

Sampler::Texel Sampler::sample(const Position& position) {
  Index index{};
  if (texture_.sampling.filterMode == CU_TR_FILTER_MODE_POINT || texture_.is_linear) {
    std::ranges::transform(position, index.begin(),
                           [](double at) { return static_cast<std::int64_t>(std::floor(at)); });
    return fetch(index);
  }
  const unsigned dimensions = texture_.texels.dimensions;
  std::array<double, 4> sums{};
  for (unsigned corner = 0; corner < 1U << dimensions; ++corner) {
    double weight = 1;
    for (unsigned axis = 0; axis < dimensions; ++axis) {
      const Blend blend = blend_at(position.at(axis));
      const bool is_next = (corner >> axis & 1U) != 0;
      index.at(axis) = blend.index + (is_next ? 1 : 0);
      weight *= is_next ? blend.weight : 1 - blend.weight;
    }
    if (weight == 0) continue;
    const auto values = std::bit_cast<std::array<float, 4>>(fetch(index));
    for (std::size_t channel = 0; channel < sums.size(); ++channel)
      sums.at(channel) += weight * values.at(channel);
  }
  // An H100 samples a line as a plane of one row, on that row's edge.
  if (dimensions == 1 && texture_.sampling.addressMode[1] == CU_TR_ADDRESS_MODE_BORDER) {
    for (std::size_t channel = 0; channel < texture_.texels.channels; ++channel)
      sums.at(channel) = (sums.at(channel) + texture_.sampling.borderColor[channel]) / 2;
  }
  Texel texel{};
  std::ranges::transform(sums, texel.begin(), [](double sum) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(sum));
  });
  return texel;
}

Sampler::Texel Sampler::gather(const Position& position, std::size_t channel) {
  const std::int64_t x = blend_at(position[0]).index;
  const std::int64_t y = blend_at(position[1]).index;
  return {fetch({x, y + 1}).at(channel), fetch({x + 1, y + 1}).at(channel),
          fetch({x + 1, y}).at(channel), fetch({x, y}).at(channel)};
}

}  // namespace ptxrt::emulator
