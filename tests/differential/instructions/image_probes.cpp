// Textures and surfaces. Texels and coordinates are such that linear filtering is exact.
#include "differential/instructions/probe.hpp"
#include "ptxrt/ptxrt.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

constexpr std::size_t image_threads = 256;

/// Runs `statement`, which has the object `o`, the thread `i`, coordinates x, y and z from -3
/// to 8.75 in quarters, and a `result` of 16 bytes.
template <class Object>
Values run_on_image(const Context& context, const Object& object, const std::string& statement) {
  const auto out = context.zeros<std::uint64_t>(2 * image_threads);
  const Source source{.text =
                          R"(#define result(value) *(decltype(value)*)((char*)out + 16 * i) = value
    __global__ void probe(unsigned long long o, void* out) {
    const int i = threadIdx.x;
    [[maybe_unused]] const float x = i % 48 / 4.0f - 3, y = i * 7 % 47 / 4.0f - 3, z = i * 11 % 43 / 4.0f - 3;
    )" + statement + "; }"};
  context.load(source).function("probe").launch({.block = image_threads}, object, out);
  return out.download();
}

template <class Channel, std::size_t Channels>
std::vector<std::array<Channel, Channels>> numbered_texels(std::size_t count) {
  std::vector<std::array<Channel, Channels>> texels(count);
  for (std::size_t i = 0; i < count * Channels; ++i) {
    const auto number = static_cast<int>(i * 37 % 256) - 128;
    texels[i / Channels][i % Channels] =
        static_cast<Channel>(sizeof(Channel) == 2 ? number * 251 : number);
  }
  return texels;
}

template <class Channel, std::size_t Channels>
auto numbered_array(const Context& context, const Extent& extent, const ArrayOptions& options) {
  auto array = context.allocate_array<std::array<Channel, Channels>>(extent, options);
  array.upload(numbered_texels<Channel, Channels>(extent.count()));
  return array;
}

template <class Channel = float, std::size_t Channels = 4>
Probe texture_probe(const std::string& fetch, const Extent& extent,
                    const TextureOptions& options = {}, const ArrayOptions& kind = {}) {
  return {
      support::format("{} of {}x{} bytes, modes {} {} {} {}", fetch, Channels, sizeof(Channel),
                      static_cast<int>(options.address_modes[0]), static_cast<int>(options.filter),
                      options.normalized_coordinates, options.normalized_values),
      [=](const Context& context) {
        return run_on_image(context,
                            context.create_texture(
                                numbered_array<Channel, Channels>(context, extent, kind), options),
                            "result(" + fetch + ")");
      }};
}

/// The results of `statement`, and then the array.
Probe surface_probe(const std::string& statement, const Extent& extent, bool layered = false) {
  return {statement, [=](const Context& context) {
            const auto array = numbered_array<int, 2>(context, extent, {.layered = layered});
            Values values = run_on_image(context, context.create_surface(array), statement);
            for (const auto& texel : array.download())
              values.push_back(std::bit_cast<std::uint64_t>(texel));
            return values;
          }};
}

}  // namespace

std::vector<Probe> texture_probes() {
  using enum AddressMode;
  std::vector<Probe> probes;
  for (const FilterMode filter : {FilterMode::point, FilterMode::linear}) {
    for (const AddressMode mode : {clamp, border, wrap, mirror}) {
      const TextureOptions options{{mode, mode, mode}, filter, true, false, {7, 8, 9, 10}};
      probes.push_back(texture_probe("tex1D<float4>(o, x / 4)", {4}, options));
      probes.push_back(texture_probe("tex2D<float4>(o, x / 4, y / 2)", {4, 2}, options));
      probes.push_back(texture_probe("tex3D<float4>(o, x / 4, y / 2, z / 4)", {4, 2, 4}, options));
    }
    const TextureOptions options{.address_modes = {border, clamp}, .filter = filter};
    probes.push_back(
        texture_probe("tex1DLayered<float4>(o, x, i % 5)", {5, 0, 3}, options, {.layered = true}));
    probes.push_back(texture_probe("tex2DLayered<float4>(o, x, y, i % 5)", {5, 6, 3}, options,
                                   {.layered = true}));
    probes.push_back(texture_probe("tex2DLod<float4>(o, x, y, 1)", {5, 6}, options));
    probes.push_back(texture_probe<float, 1>("tex1D<float>(o, i / 61.0f)", {5}, options));
  }
  probes.push_back(texture_probe("tex2Dgather<float4>(o, x, y, 2)", {5, 6}));
  probes.push_back(
      texture_probe<float, 2>("tex2D<float4>(o, x, y)", {5, 6},
                              {.address_modes = {border}, .border_color = {7, 8, 9, 10}}));
  probes.push_back(texture_probe<std::int8_t, 4>("tex1D<int4>(o, i)", {200}));
  probes.push_back(texture_probe<std::uint16_t, 2>("tex1D<uint2>(o, i)", {200}));
  const TextureOptions as_floats{.normalized_values = true};
  probes.push_back(texture_probe<std::uint8_t, 1>("tex1D<float>(o, i)", {256}, as_floats));
  probes.push_back(texture_probe<std::int8_t, 2>("tex1D<float2>(o, i)", {256}, as_floats));
  probes.push_back(texture_probe<std::uint16_t, 1>("tex1D<float>(o, i)", {256}, as_floats));
  probes.push_back(texture_probe<std::int16_t, 2>("tex1D<float2>(o, i)", {256}, as_floats));
  probes.push_back({"tex1Dfetch", [](const Context& context) {
                      return run_on_image(
                          context,
                          context.create_texture(context.upload(numbered_texels<int, 2>(200))),
                          "result(tex1Dfetch<int2>(o, i - 5))");
                    }});
  return probes;
}

std::vector<Probe> surface_probes() {
  std::vector<Probe> probes;
  for (const std::string mode : {"cudaBoundaryModeZero", "cudaBoundaryModeClamp"}) {
    probes.push_back(surface_probe("result(surf1Dread<int2>(o, 8 * int(x), " + mode + "))", {5}));
    probes.push_back(
        surface_probe("result(surf2Dread<int2>(o, 8 * int(x), y, " + mode + "))", {5, 6}));
    probes.push_back(
        surface_probe("result(surf3Dread<short4>(o, 8 * int(x), y, z, " + mode + "))", {5, 6, 3}));
    probes.push_back(surface_probe(
        "result(surf2DLayeredread<int2>(o, 8 * int(x), y, i % 3, " + mode + "))", {5, 6, 3}, true));
  }
  probes.push_back(surface_probe(
      "surf2Dwrite(int2{i, -i}, o, i % 16 * 8 - 16, i / 16 - 2, cudaBoundaryModeZero)", {5, 6}));
  probes.push_back(
      surface_probe("surf1DLayeredwrite(int2{i, -i}, o, i % 64 * 8, i / 64)", {64, 0, 4}, true));
  return probes;
}

}  // namespace ptxrt::test
