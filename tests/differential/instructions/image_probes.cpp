// Textures and surfaces. Texels are small integers, so that a filter's sum is exact.
#include <cstring>

#include "differential/instructions/driver_call.hpp"
#include "differential/instructions/probe.hpp"
#include "driver/copy_parameters.hpp"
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

/// A statement of PTX. Its operands are `o`; x, y and z as floats; the same as integers; and two
/// integers from -10 to 10. It may set the .b32 registers r0 to r3, which are the result.
std::string in_ptx(const std::string& instruction) {
  return R"(uint4 r; asm volatile("{ .reg .b32 r<4>, x, y, z, ix, iy, iz, u, v; .reg .b16 h<4>; .reg .b64 o, w;"
      "mov.b64 o, %4; mov.b32 x, %5; mov.b32 y, %6; mov.b32 z, %7; mov.b32 ix, %8; mov.b32 iy, %9;"
      "mov.b32 iz, %10; mov.b32 u, %11; mov.b32 v, %12;"
      "mov.b32 r0, 0; mov.b32 r1, 0; mov.b32 r2, 0; mov.b32 r3, 0;)" +
         instruction + R"(;"
      "mov.b32 %0, r0; mov.b32 %1, r1; mov.b32 %2, r2; mov.b32 %3, r3; }"
      : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w)
      : "l"(o), "f"(x), "f"(y), "f"(z), "r"(int(x)), "r"(int(y)), "r"(int(z)), "r"(i % 21 - 10),
        "r"(i * 5 % 21 - 10) : "memory");
    result(r))";
}

/// A fetch in PTX from a texture of floats, of which many need rounding to become halves.
Probe ptx_fetch_probe(const std::string& fetch, const Extent& extent,
                      const TextureOptions& options = {}, const ArrayOptions& kind = {}) {
  return {support::format("{}, modes {} {} {}", fetch, static_cast<int>(options.address_modes[0]),
                          static_cast<int>(options.filter), options.normalized_coordinates),
          [=](const Context& context) {
            auto texels = numbered_texels<float, 4>(extent.count());
            for (auto& texel : texels) texel[1] *= 777;
            const auto array = context.allocate_array<std::array<float, 4>>(extent, kind);
            array.upload(texels);
            return run_on_image(context, context.create_texture(array, options), in_ptx(fetch));
          }};
}

/// The array after a statement in PTX has updated its surface.
template <class Channel, std::size_t Channels>
Probe update_probe(const std::string& update, const Extent& extent, const ArrayOptions& kind = {}) {
  const char type =
      kind.format || std::is_floating_point_v<Channel> ? 'f' : "us"[std::is_signed_v<Channel>];
  return {support::format("{} on {}{}x{}", update, type, 8 * sizeof(Channel), Channels),
          [=](const Context& context) {
            const auto array = numbered_array<Channel, Channels>(context, extent, kind);
            run_on_image(context, context.create_surface(array), in_ptx(update));
            Values values;
            for (const auto& texel : array.download()) {
              for (const Channel channel : texel)
                std::memcpy(&values.emplace_back(), &channel, sizeof channel);
            }
            return values;
          }};
}

/// A fetch from a mipmapped array of float4, which may be a cube map and may have one level.
struct MipmapFetch {
  std::string statement;
  std::array<std::size_t, 3> extent;
  unsigned flags;
  unsigned levels;
  CUDA_TEXTURE_DESC sampling;

  [[nodiscard]] Probe probe(const std::string& name) const {
    return {
        support::format(
            "{} of {}x{}x{} with flags {} and {} levels, modes {} {} {} {}, levels {} {} {}", name,
            extent[0], extent[1], extent[2], flags, levels, int{sampling.addressMode[0]},
            int{sampling.filterMode}, int{sampling.mipmapFilterMode}, sampling.flags,
            sampling.mipmapLevelBias, sampling.minMipmapLevelClamp, sampling.maxMipmapLevelClamp),
        *this};
  }

  void fill(const Context& context, CUmipmappedArray mipmap, unsigned level) const {
    const auto halved = [&](std::size_t size) { return std::max<std::size_t>(size >> level, 1); };
    const std::size_t width = halved(extent[0]);
    const std::size_t height = halved(extent[1]);
    const std::size_t depth = flags != 0 ? extent[2] : halved(extent[2]);
    auto texels = numbered_texels<float, 4>(width * height * depth);
    for (auto& texel : texels) texel[3] = static_cast<float>(level);
    CUarray array = nullptr;
    call_driver(context, &driver::Table::mipmap_level, &array, mipmap, level);
    const std::size_t row_bytes = width * sizeof texels[0];
    CUDA_MEMCPY3D copy = driver::copy_between(
        driver::array_side(array, 0), driver::host_side(texels.data()), {row_bytes, height, depth});
    copy.srcPitch = row_bytes;
    copy.srcHeight = height;
    call_driver(context, &driver::Table::copy_3d, &copy, nullptr);
    call_driver(context, &driver::Table::synchronize);
  }

  Values operator()(const Context& context) const {
    const CUDA_ARRAY3D_DESCRIPTOR array{extent[0],          extent[1], extent[2],
                                        CU_AD_FORMAT_FLOAT, 4,         flags};
    CUDA_RESOURCE_DESC resource{};
    resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    CUmipmappedArray& mipmap = resource.res.mipmap.hMipmappedArray;
    call_driver(context, &driver::Table::mipmap_create, &mipmap, &array, levels);
    for (unsigned level = 0; level < levels; ++level) fill(context, mipmap, level);
    CUtexObject texture = 0;
    call_driver(context, &driver::Table::texture_create, &texture, &resource, &sampling, nullptr);
    Values values = run_on_image(context, texture, statement);
    call_driver(context, &driver::Table::texture_destroy, texture);
    call_driver(context, &driver::Table::mipmap_destroy, mipmap);
    return values;
  }
};

/// The darkest 32 values. Of the others, 14 are one step from those of a GPU's table.
Values read_as_srgb(const Context& context) {
  auto texels = numbered_texels<std::uint8_t, 4>(image_threads);
  for (auto& texel : texels)
    texel = {std::uint8_t(texel[0] % 32), std::uint8_t(texel[1] % 32), 255, texel[3]};
  const auto memory = context.upload(texels);
  context.synchronize();
  CUDA_RESOURCE_DESC resource{};
  resource.resType = CU_RESOURCE_TYPE_PITCH2D;
  resource.res.pitch2D = {std::bit_cast<CUdeviceptr>(memory.data()),
                          CU_AD_FORMAT_UNSIGNED_INT8,
                          4,
                          image_threads,
                          1,
                          4 * image_threads};
  CUDA_TEXTURE_DESC sampling{};
  sampling.flags = CU_TRSF_SRGB;
  CUtexObject texture = 0;
  call_driver(context, &driver::Table::texture_create, &texture, &resource, &sampling, nullptr);
  Values values = run_on_image(context, texture, "result(tex2D<float4>(o, i, 0))");
  call_driver(context, &driver::Table::texture_destroy, texture);
  return values;
}

CUDA_TEXTURE_DESC sampling_of(CUaddress_mode mode, bool is_linear, bool blends_levels = false,
                              unsigned flags = CU_TRSF_NORMALIZED_COORDINATES) {
  return {{mode, mode, mode},
          static_cast<CUfilter_mode>(is_linear),
          flags,
          0,
          static_cast<CUfilter_mode>(blends_levels),
          0,
          0,
          99,
          {7, 8, 9, 10},
          {}};
}

/// Gives a statement `d`, a direction to each face of a cube, its edges and its corners.
std::string with_direction(const std::string& fetch) {
  return "float d[3]; d[i % 3] = i / 3 % 2 ? 4 : -4; d[(i + 1) % 3] = i * 5 % 17 / 2.0f - 4;"
         "d[(i + 2) % 3] = i * 3 % 11 * (i % 2 ? 0.5f : -0.5f); d[(i + 2) % 3] = fmaxf(fminf(d[(i "
         "+ 2) % 3], 4), -4);" +
         fetch;
}

std::string cube_gather() {
  return R"(float4 r; asm("tld4.g.cube.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
      : "=f"(r.x), "=f"(r.y), "=f"(r.z), "=f"(r.w) : "l"(o), "f"(d[0]), "f"(d[1]), "f"(d[2])); result(r))";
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
  const TextureOptions blending{.filter = FilterMode::linear};
  probes.push_back(
      texture_probe("tex2D<float4>(o, i / 51.0f, i * 37 % 256 / 64.0f)", {5, 6}, blending));
  probes.push_back(
      texture_probe("tex3D<float4>(o, i / 51.0f, i * 37 % 256 / 64.0f, i * 91 % 256 / 128.0f)",
                    {5, 6, 3}, blending));
  probes.push_back({"sRGB", read_as_srgb});
  probes.push_back({"tex1Dfetch", [](const Context& context) {
                      return run_on_image(
                          context,
                          context.create_texture(context.upload(numbered_texels<int, 2>(200))),
                          "result(tex1Dfetch<int2>(o, i - 5))");
                    }});
  return probes;
}

std::vector<Probe> cube_map_probes() {
  constexpr unsigned cube = CUDA_ARRAY3D_CUBEMAP;
  constexpr auto clamp = CU_TR_ADDRESS_MODE_CLAMP;
  std::vector<Probe> probes;
  const auto add = [&](const std::string& fetch, const CUDA_TEXTURE_DESC& sampling,
                       unsigned cubes = 0, unsigned levels = 1) {
    const std::string statement =
        with_direction(fetch == "tld4" ? cube_gather() : "result(" + fetch + ")");
    probes.push_back(MipmapFetch{statement,
                                 {4, 4, std::size_t{6} * std::max(cubes, 1U)},
                                 cubes != 0 ? cube | CUDA_ARRAY3D_LAYERED : cube,
                                 levels,
                                 sampling}
                         .probe(fetch));
  };
  const std::string plain = "texCubemap<float4>(o, d[0], d[1], d[2])";
  for (const auto& [mode, flags] : {std::pair(clamp, 0),
                                    {CU_TR_ADDRESS_MODE_WRAP, 0},
                                    {CU_TR_ADDRESS_MODE_BORDER, 0},
                                    {clamp, CU_TRSF_SEAMLESS_CUBEMAP}}) {
    for (const bool is_linear : {false, true})
      add(plain, sampling_of(mode, is_linear, false, flags));
    add("tld4", sampling_of(mode, false, false, flags));
  }
  add("texCubemapLayered<float4>(o, d[0], d[1], d[2], i % 5)", sampling_of(clamp, true), 3);
  add("texCubemapLod<float4>(o, d[0], d[1], d[2], x / 2)", sampling_of(clamp, false, true), 0, 3);
  add("texCubemapGrad<float4>(o, 0, 0, 2, {float(1 << i % 4) / 2, 0, 0, 0}, {0, 0.5f, 0, 0})",
      sampling_of(clamp, false), 0, 3);
  return probes;
}

std::vector<Probe> mipmap_probes() {
  constexpr auto clamp = CU_TR_ADDRESS_MODE_CLAMP;
  constexpr auto wrap = CU_TR_ADDRESS_MODE_WRAP;
  constexpr unsigned layered = CUDA_ARRAY3D_LAYERED;
  std::vector<Probe> probes;
  const auto add = [&](const std::string& fetch, const CUDA_TEXTURE_DESC& sampling,
                       const std::array<std::size_t, 3>& extent = {16, 8, 0}, unsigned flags = 0) {
    const std::string statement = fetch.ends_with(')') ? "result(" + fetch + ")" : in_ptx(fetch);
    probes.push_back(MipmapFetch{statement, extent, flags, 4, sampling}.probe(fetch));
  };
  CUDA_TEXTURE_DESC limited = sampling_of(wrap, false, true);
  limited.mipmapLevelBias = -0.7F;
  limited.minMipmapLevelClamp = 0.6F;
  limited.maxMipmapLevelClamp = 2.3F;
  const std::string by_level = "tex2DLod<float4>(o, x / 8, y / 8, z / 2.3f)";
  for (const CUDA_TEXTURE_DESC& sampling :
       {sampling_of(clamp, false), sampling_of(wrap, true), sampling_of(wrap, false, true),
        sampling_of(wrap, false, false, 0), sampling_of(clamp, true, true), limited})
    add(by_level, sampling);
  add("tex2D<float4>(o, x / 8, y / 8)", limited);
  add("tex1DLod<float4>(o, x / 8, z / 2)", sampling_of(clamp, true, true), {16, 0, 0});
  add("tex3DLod<float4>(o, x / 8, y / 8, z / 8, i % 9 / 2.0f)", sampling_of(clamp, false, true),
      {8, 4, 16});
  add("tex2DLayeredLod<float4>(o, x / 8, y / 8, i % 4, z / 2)", sampling_of(clamp, false, true),
      {9, 5, 3}, layered);

  // A GPU's level is within 2/256 of the emulator's, so these choose the nearest, far from a tie.
  add("tex1DGrad<float4>(o, x / 8, int(y) / 32.0f, int(z) / 32.0f)", sampling_of(clamp, false),
      {16, 0, 0});
  add("tex2DGrad<float4>(o, x / 8, y / 8, {int(x) / 16.0f, i % 3 / 4.0f}, {i % 4 / 8.0f, -0.25f})",
      sampling_of(clamp, false));
  add("tex3DGrad<float4>(o, x / 8, y / 8, z / 8, {i % 3 / 8.0f, i % 2 / 4.0f, i % 5 / 8.0f, 0}, "
      "{})",
      sampling_of(clamp, false), {8, 4, 16});

  const std::string all = " {r0, r1, r2, r3}, ";
  add("tex.level.2d.v4.f32.s32" + all + "[o, {ix, iy}], iz", limited);
  add("tld4.b.2d.v4.f32.f32" + all + "[o, {x, y}]", limited);
  const std::string sizes =
      "txq.level.width.b32 r0, [o], iz; txq.level.height.b32 r1, [o], iz; txq.level.depth.b32 r2, "
      "[o], iz";
  add(sizes, limited, {9, 5, 6});
  add(sizes, limited, {9, 0, 6}, layered);
  add(sizes, limited, {8, 8, 6}, CUDA_ARRAY3D_CUBEMAP);
  add(sizes, limited, {8, 8, 18}, CUDA_ARRAY3D_CUBEMAP | layered);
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

std::vector<Probe> fetch_form_probes() {
  using enum AddressMode;
  const std::string all = " {r0, r1, r2, r3}, ";
  std::vector<Probe> probes;
  for (const FilterMode filter : {FilterMode::point, FilterMode::linear}) {
    for (const TextureOptions& options : {TextureOptions{{clamp, clamp, clamp}, filter},
                                          {{border, border, border}, filter},
                                          {{wrap, wrap, wrap}, filter, true}}) {
      probes.push_back(
          ptx_fetch_probe("tex.2d.v4.f32.f32" + all + "[o, {x, y}], {u, v}", {8, 4}, options));
    }
    const TextureOptions options{.filter = filter};
    probes.push_back(ptx_fetch_probe(
        "tex.3d.v4.f32.f32" + all + "[o, {x, y, z, z}], {u, v, ix, ix}", {5, 6, 7}, options));
    probes.push_back(
        ptx_fetch_probe("tex.level.a2d.v4.f32.f32" + all + "[o, {1, x, y, y}], 0f00000000, {u, v}",
                        {5, 6, 3}, options, {.layered = true}));
  }
  for (const std::string& fetch : {"tex.2d.v4.f32.s32" + all + "[o, {ix, iy}], {u, v}",
                                   "tld4.g.2d.v4.f32.f32" + all + "[o, {x, y}], {u, v}",
                                   std::string("tex.2d.v2.f16x2.f32 {r0, r1}, [o, {x, y}]"),
                                   std::string("tex.2d.v4.f16.f32 {h0, h1, h2, h3}, [o, {x, y}]; "
                                               "mov.b32 r0, {h0, h1}; mov.b32 r1, {h2, h3}")})
    probes.push_back(ptx_fetch_probe(fetch, {16, 16}, {.address_modes = {border, border}}));
  probes.push_back(ptx_fetch_probe("tex.1d.v4.f32.f32" + all + "[o, {x}], {u}", {16}));
  for (const std::string& fetch :
       {"tex.2d.v4.f32.f32" + all + "[o, {x, y}], {u, v}, z",
        "tld4.r.2d.v4.f32.f32" + all + "[o, {x, y}], z",
        "tex.level.2d.v4.f32.s32" + all + "[o, {ix, iy}], iz",
        "tex.2dms.v4.f32.s32" + all + "[o, {iz, ix, iy, iy}]",
        std::string(".reg .pred p; tex.2d.v4.f32.f32 {r0, r1, r2, r3}|p, [o, {x, y}]; selp.b32 r3, "
                    "1, 0, p"),
        std::string(".reg .pred p; istypep.texref p, o; selp.b32 r0, 1, 2, p")})
    probes.push_back(ptx_fetch_probe(fetch, {5, 6}));
  probes.push_back(
      ptx_fetch_probe("shr.s32 u, u, 3; tex.a2dms.v4.f32.s32" + all + "[o, {u, iz, ix, iy}]",
                      {5, 6, 3}, {}, {.layered = true}));
  return probes;
}

std::vector<Probe> surface_update_probes() {
  std::vector<Probe> probes;
  for (const std::string form :
       {"add.2d.u32", "add.2d.s32", "min.2d.u32", "max.2d.s32", "and.2d.b32", "or.2d.b32"}) {
    probes.push_back(update_probe<int, 1>(
        "shl.b32 ix, ix, 2; sured.b." + form + ".zero [o, {ix, iy}], u", {5, 6}));
  }
  for (const std::string form : {"add.2d.u64", "min.2d.s64", "max.2d.u64"}) {
    probes.push_back(update_probe<int, 2>(
        "shl.b32 ix, ix, 3; mov.b64 w, {u, v}; sured.b." + form + ".zero [o, {ix, iy}], w",
        {5, 6}));
  }
  probes.push_back(
      update_probe<int, 1>("shl.b32 ix, ix, 2; sured.b.add.1d.u32.clamp [o, {ix}], u", {5}));
  probes.push_back(update_probe<int, 1>(
      "shl.b32 ix, ix, 2; sured.b.add.3d.u32.clamp [o, {ix, iy, iz, iz}], u", {5, 6, 3}));
  for (const std::string op : {"add", "min", "max"}) {
    const std::string update = "sured.p." + op + ".2d.b32.zero [o, {ix, iy}], u";
    probes.push_back(update_probe<int, 1>(update, {5, 6}));
    probes.push_back(update_probe<unsigned, 1>(update, {5, 6}));
  }
  const std::string wide = "mov.b64 w, {u, v}; sured.p.min.2d.b64.zero [o, {ix, iy}], w";
  probes.push_back(update_probe<int, 2>(wide, {5, 6}));
  probes.push_back(update_probe<unsigned, 2>(wide, {5, 6}));

  // Each thread stores to a texel of its own.
  const std::string place = "mov.b32 ix, %%tid.x; sub.s32 ix, ix, 3; ";
  const std::string integers = place +
                               "mul.lo.s32 r0, u, 29; mul.lo.s32 r1, v, 7001; "
                               "sust.p.1d.v4.b32.zero [o, {ix}], {r0, r1, u, v}";
  probes.push_back(update_probe<std::uint8_t, 4>(integers, {200}));
  probes.push_back(update_probe<std::int8_t, 1>(integers, {200}));
  probes.push_back(update_probe<std::uint16_t, 2>(integers, {200}));
  probes.push_back(update_probe<std::int16_t, 4>(integers, {200}));
  probes.push_back(update_probe<int, 2>(integers, {200}));
  const std::string floats =
      place +
      "mul.f32 r0, x, 8001.3; mul.f32 r1, y, 0.00001; sust.p.1d.v2.b32.zero [o, {ix}], {r0, r1}";
  probes.push_back(update_probe<float, 2>(floats, {200}));
  probes.push_back(
      update_probe<std::uint16_t, 2>(floats, {200}, {.format = TexelFormat{ChannelType::f16, 2}}));
  return probes;
}

std::vector<Probe> size_query_probes() {
  std::vector<Probe> probes;
  const auto sizes = [](const std::string& opcode, const char* level = "") {
    return in_ptx(support::format(
        "{0}.width.b32 r0, [o]{1}; {0}.height.b32 r1, [o]{1}; {0}.depth.b32 r2, [o]{1}", opcode,
        level));
  };
  const std::vector<std::pair<Extent, bool>> arrays{
      {{5}, false}, {{5, 6}, false}, {{5, 6, 7}, false}, {{5, 0, 7}, true}, {{5, 6, 7}, true}};
  for (const auto& [extent, layered] : arrays) {
    for (const std::string opcode : {"txq", "txq.level", "suq"}) {
      probes.push_back(
          {support::format("{} of {}x{}x{}{}", opcode, extent.width, extent.height, extent.depth,
                           layered ? " layered" : ""),
           [=, extent = extent, layered = layered](const Context& context) {
             const auto array = numbered_array<int, 2>(context, extent, {.layered = layered});
             if (opcode == "suq")
               return run_on_image(context, context.create_surface(array), sizes(opcode));
             return run_on_image(context, context.create_texture(array),
                                 sizes(opcode, opcode == "txq" ? "" : ", u"));
           }});
    }
  }
  probes.push_back({"txq of linear memory", [=](const Context& context) {
                      return run_on_image(context, context.create_texture(context.zeros<int>(200)),
                                          sizes("txq"));
                    }});
  return probes;
}

}  // namespace ptxrt::test
