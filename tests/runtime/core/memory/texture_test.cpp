// Arrays, textures and surfaces.
#include <numeric>

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

using Textures = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Textures);

std::vector<float> ramp(std::size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

TEST_P(Textures, AnArrayOfAnyShapeKeepsItsTexels) {
  for (const auto& [extent, layered] : std::vector<std::pair<Extent, bool>>{{{5}, false},
                                                                            {{40000}, false},
                                                                            {{5, 3}, false},
                                                                            {{5, 3, 2}, false},
                                                                            {{5, 0, 2}, true},
                                                                            {{5, 3, 2}, true}}) {
    const auto array = gpu().allocate_array<float>(extent, {.layered = layered});
    array.upload(ramp(extent.count()));
    EXPECT_EQ(array.download(), ramp(extent.count())) << extent.width << ' ' << extent.height;
  }
}

TEST_P(Textures, ABoxOfAnArrayIsCopiedToAndFromBuffers) {
  const auto array = gpu().allocate_array<float>({3, 2, 2});
  array.copy_from(gpu().upload(ramp(12)));
  array.upload(std::vector{-1.0F, -2.0F}, {}, {.x = 1, .y = 1, .extent = Extent{1, 1, 2}});
  EXPECT_THAT(array.download({}, {.x = 1, .y = 1}), ElementsAre(-1, 5, -2, 11));
  const auto slice = gpu().zeros<float>(6);
  array.copy_to(slice, {}, {.z = 1});
  EXPECT_THAT(slice.download(), ElementsAre(6, 7, 8, 9, -2, 11));

  EXPECT_THAT(message_of([&] { array.copy_to(slice); }),
              HasSubstr("has 12 elements, but its other side has 6"));
  EXPECT_THAT(message_of([&] { return array.download({}, {.x = 2, .extent = Extent{2}}); }),
              HasSubstr("a box of 2 x 1 x 1 at (2, 0, 0) does not fit in an array of 3 x 2 x 2"));
  EXPECT_THAT(message_of([&] { return array.download({}, {.z = 2}); }), HasSubstr("does not fit"));
}

TEST_P(Textures, WhatAKernelWouldMisreadIsRefused) {
  struct Rgba {
    std::uint8_t r, g, b, a;
  };
  const auto integers = gpu().allocate_array<int>({4, 4});
  const auto floats = gpu().zeros<float>(256);
  const auto refusal = [&](const auto& memory, const TextureOptions& options) {
    return message_of([&] { return gpu().create_texture(memory, options); });
  };
  EXPECT_THAT(refusal(integers, {.filter = FilterMode::linear}),
              HasSubstr("linear filtering needs floats"));
  EXPECT_THAT(refusal(integers, {.normalized_values = true}), HasSubstr("8 or 16 bits"));
  EXPECT_THAT(refusal(integers, {.address_modes = {AddressMode::wrap}}),
              HasSubstr("need normalized_coordinates"));
  EXPECT_THAT(refusal(floats, {.filter = FilterMode::linear}), HasSubstr("read by index"));
  EXPECT_THAT(refusal(floats.subview(1), {}), HasSubstr("must start at a multiple of 512 bytes"));
  EXPECT_THAT(refusal(floats.as<Rgba>(), {}), HasSubstr("must give its format"));
  EXPECT_THAT(refusal(floats.as<Rgba>(), {.format = TexelFormat{ChannelType::u8, 2}}),
              HasSubstr("have 2 bytes, but the elements have 4"));
  EXPECT_THAT(refusal(Context(Device::emulator({.instance = 1})).zeros<float>(1), {}),
              HasSubstr("belongs to a context on"));
  EXPECT_THAT(message_of([&] { return gpu().allocate_array<std::array<float, 3>>({4}); }),
              HasSubstr("but not 3"));
  EXPECT_THAT(message_of([&] {
                return gpu().allocate_array<float>({4, 0, 2});
              }),
              HasSubstr("a height if it has a depth"));
  EXPECT_THAT(message_of([&] {
                return gpu().allocate_array<float>({1 << 20, 1});
              }),
              HasSubstr("beyond the limits"));
}

TEST_P(Textures, AnObjectIsPassedOnlyForAHandleAndAGraphKeepsIt) {
  const Module module = load_cuda(R"(
    struct Inputs { cudaTextureObject_t texture; };
    __global__ void note(cudaTextureObject_t texture, Inputs inputs, unsigned long long* out) {
      out[0] = texture;
      out[1] = inputs.texture;
    }
    __global__ void other(float* x, int n) {})");
  const auto out = gpu().zeros<unsigned long long>(2);
  const auto new_texture = [&] { return gpu().create_texture(gpu().allocate_array<float>({4})); };
  std::vector<unsigned long long> handles;
  const Graph graph = gpu().capture([&, direct = new_texture(), held = new_texture()] {
    handles = {direct.native(), held.native()};
    const std::array inputs{held.native()};
    module.function("note").launch({}, direct, holding(inputs, held), out);
  });
  gpu().synchronize();
  graph.launch();
  EXPECT_EQ(out.download(), handles);
  const Texture later = new_texture();
  EXPECT_THAT(handles, Not(testing::Contains(later.native()))) << "a handle was given out again";

  EXPECT_THAT(message_of([&] { module.function("other").launch({}, later, 1); }),
              HasSubstr("argument 1 is an 8-byte Texture"));
  EXPECT_THAT(message_of([&] { module.function("other").launch({}, nullptr, later); }),
              HasSubstr("argument 2 is an 8-byte Texture"));
}

class Sampling : public OnGpu {
 protected:
  /// The values of `fetch`, an expression in the texture t and the thread's index i.
  std::vector<float> sampled(const Texture& texture, const std::string& fetch, int count) {
    const auto out = gpu().zeros<float>(count);
    load_cuda(
        "__global__ void sample(cudaTextureObject_t t, float* out) { const int i = threadIdx.x; "
        "out[i] = " +
        fetch + "; }")
        .function("sample")
        .launch({.block = count}, texture, out);
    return out.download();
  }

  template <class T>
  Array<T> array_of(const Extent& extent, const std::vector<T>& texels,
                    const ArrayOptions& options = {}) {
    const auto array = gpu().allocate_array<T>(extent, options);
    array.upload(texels);
    return array;
  }
};
using SamplingOnGpu = Sampling;

TEST_F(SamplingOnGpu, EachAddressModeAndFilterReadsWhatItSays) {
  const auto line = array_of<float>({4}, {10, 20, 30, 40});
  const auto with = [&](AddressMode mode) {
    return sampled(
        gpu().create_texture(
            line, {.address_modes = {mode}, .normalized_coordinates = true, .border_color = {7}}),
        "tex1D<float>(t, (i - 1.5f) / 4)", 8);
  };
  EXPECT_THAT(with(AddressMode::clamp), ElementsAre(10, 10, 10, 20, 30, 40, 40, 40));
  EXPECT_THAT(with(AddressMode::border), ElementsAre(7, 7, 10, 20, 30, 40, 7, 7));
  EXPECT_THAT(with(AddressMode::wrap), ElementsAre(30, 40, 10, 20, 30, 40, 10, 20));
  EXPECT_THAT(with(AddressMode::mirror), ElementsAre(20, 10, 10, 20, 30, 40, 40, 30));
  EXPECT_THAT(sampled(gpu().create_texture(line, {.filter = FilterMode::linear}),
                      "tex1D<float>(t, 0.5f + i / 4.0f)", 3),
              ElementsAre(10, 12.5, 15));
}

TEST_F(SamplingOnGpu, EachKindOfMemoryAndTexelIsRead) {
  EXPECT_THAT(
      sampled(gpu().create_texture(gpu().upload(std::vector{5, -6})), "tex1Dfetch<int>(t, i)", 3),
      ElementsAre(5, -6, 0));
  const auto pitched = gpu().allocate_pitched<float>({3, 2});
  pitched.upload(ramp(6));
  EXPECT_THAT(sampled(gpu().create_texture(pitched), "tex2D<float>(t, 2.5f, i)", 2),
              ElementsAre(2, 5));
  EXPECT_THAT(sampled(gpu().create_texture(array_of({3, 2, 2}, ramp(12))),
                      "tex3D<float>(t, 1.5f, 1.5f, i)", 2),
              ElementsAre(4, 10));
  EXPECT_THAT(sampled(gpu().create_texture(array_of({3, 2, 2}, ramp(12), {.layered = true})),
                      "tex2DLayered<float>(t, 0.5f, 1.5f, i)", 2),
              ElementsAre(3, 9));
  const auto pixels = array_of<std::array<std::uint8_t, 4>>({2, 1}, {{1, 2, 0, 4}, {5, 6, 255, 8}});
  EXPECT_THAT(sampled(gpu().create_texture(pixels), "tex2D<uchar4>(t, i, 0).y", 2),
              ElementsAre(2, 6));
  EXPECT_THAT(sampled(gpu().create_texture(pixels, {.normalized_values = true}),
                      "tex2D<float4>(t, i, 0).z", 2),
              ElementsAre(0, 1));
  const auto halves =
      array_of<std::uint16_t>({2}, {0x3C00, 0xC000}, {.format = TexelFormat{ChannelType::f16}});
  EXPECT_THAT(sampled(gpu().create_texture(halves), "tex1D<float>(t, i)", 2), ElementsAre(1, -2));
}

TEST_F(SamplingOnGpu, AKernelReadsAndWritesAnArrayThroughASurface) {
  const auto array = array_of({2, 2}, ramp(4));
  load_cuda(R"(__global__ void add(cudaSurfaceObject_t s) {
    surf2Dwrite(surf2Dread<float>(s, 4 * threadIdx.x, 1) + 10, s, 4 * threadIdx.x, 0); })")
      .function("add")
      .launch({.block = 2}, gpu().create_surface(array));
  EXPECT_THAT(array.download(), ElementsAre(12, 13, 2, 3));
}

}  // namespace
}  // namespace ptxrt::test
