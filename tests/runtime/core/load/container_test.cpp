// Loading fatbins and host files.
#include "common/containers.hpp"
#include "common/devices.hpp"
#include "ptxrt/launcher.hpp"
#include "runtime/fake_driver.hpp"

namespace ptxrt::test {
namespace {

class ContainerLoads : public OnBothDevices {
 protected:
  /// A translation unit's fatbin as nvcc would make it for this device: a plain cubin, and PTX.
  [[nodiscard]] std::string unit(const std::string& text) const {
    const Image ptx = compile({.text = text}).image;
    const Image ours = assemble(ptx, {.arch = gpu().device().arch()}).image;
    const auto plain = ours.content().substr(0, read_cubin(ours.content(), "").size);
    return fatbin_of({{Image::from_string(std::string(plain))}, {ptx, Compression::lz4}});
  }
};
PTXRT_ON_BOTH_DEVICES(ContainerLoads);

TEST_P(ContainerLoads, ALaunchFromAFatbinIsCheckedAsFromItsPtx) {
  const Module module = gpu().load(Image::from_string(
      unit("extern \"C\" __global__ void k(float a, float* x) { *x = 2 * a; }")));
  const auto x = gpu().zeros<float>(1);
  module.function("k").launch({}, 3.0F, x);
  EXPECT_THAT(x.download(), ElementsAre(6));
  EXPECT_TRUE(module.report().arguments_checked);
  EXPECT_NE(module.native(), nullptr);
  EXPECT_THAT(message_of([&] { module.function("k").launch({}, 3, x); }),
              HasSubstr("takes a 4-byte float"));
}

TEST_P(ContainerLoads, AHostFileIsOneModuleWithEveryUnitsKernelsAndVariables) {
  const std::string shared =
      "template <int N> __global__ void set(int* x) { *x = N; }\n"
      "template __global__ void set<7>(int*);\n";
  const std::string future =
      fatbin_of({{Image::from_string(ptx_file(".entry later() {}", "sm_990"))}});
  const Image library = Image::from_string(
      object_with(unit(shared + "__global__ void twin(int* x) { *x = 1; }") + future +
                  unit(shared + "__device__ int step; __global__ void add(int* x) { *x += step; }\n"
                                "__global__ void twin(int* x) { *x = 2; }")),
      "lib.o");
  const Module module = gpu().load(library);
  const auto x = gpu().zeros<int>(1);
  module.global<int>("step").fill(10);
  module.function("set<7>").launch({}, x);
  module.function("add").launch({}, x);
  EXPECT_THAT(x.download(), ElementsAre(17));

  EXPECT_THAT(message_of([&] { return module.function("twin"); }),
              HasSubstr("several translation units of lib.o define 'twin(int*)'"));
  EXPECT_THAT(testing::PrintToString(module.report()),
              HasSubstr("lib.o#1: warning: it holds ptx for sm_990"));
  EXPECT_THAT(message_of([&] { return module.native(); }), HasSubstr("2 CUmodules"));
  EXPECT_NE(gpu().load(library.fatbins_with("add")).native(), nullptr);
  EXPECT_THAT(
      thrown_by<LoadError>([&] { return gpu().load(library.fatbins_with("later")); }).what(),
      HasSubstr("it holds ptx for sm_990, but the GPU is"));
}

TEST(ContainerOnTheEmulator, AStaticTemplateMayDifferBetweenUnitsAndFailsOnlyItsOwnLaunch) {
  const std::string unit = fatbin_of({{Image::from_string(ptx_file(".entry _Z3putIiEvv() {}"))}});
  const Module module = Context(Device::emulator()).load(Image::from_string(unit + unit));
  const BoundFunction put(module, "_Z3putIiEvv");
  EXPECT_THAT(message_of([&] { put.launch({}); }), HasSubstr("several translation units"));
}

TEST(ContainerOnADriver, TheDriverGetsTheFatbinItselfEvenIfPtxrtCannotReadIt) {
  driver::Table& table = new_table();
  table.module_load.function = [](CUmodule* module, const void* image, unsigned, CUjit_option*,
                                  void**) {
    if (identify({static_cast<const char*>(image), 4}) != ImageKind::fatbin)
      return CUDA_ERROR_INVALID_IMAGE;
    return emulator::table().module_load(module, ptx_file(".entry k(.param .f32 x) {}").c_str(), 0,
                                         nullptr, nullptr);
  };
  const Context context(device_of(table));
  std::string fatbin = fatbin_of({{Image::from_string(ptx_file(".entry k(.param .f32 x) {}"))}});
  EXPECT_EQ(to_string(context.load(Image::from_string(fatbin)).function("k").signature()),
            "k(f32)");

  fatbin.replace(80, 8, 8, '\0');
  const Module module = context.load(Image::from_string(fatbin));
  EXPECT_EQ(module.function("k").signature().name, "k");
  EXPECT_THAT(testing::PrintToString(module.report()),
              HasSubstr("only the driver tells its signatures"));
}

TEST(BestImage, JudgesAFatbinByTheImageThatItsLoadWouldTake) {
  const auto image = [](const std::string& name, const std::string& target, Compression method) {
    const Image ptx = Image::from_string(".version 8.0\n.target " + target + "\n");
    return Image::from_string(fatbin_of({{ptx, method}}), name);
  };
  const std::vector images{image("plain", "sm_75", Compression::lz4),
                           image("zstd", "sm_80", Compression::zstd),
                           image("exact", "sm_90a", Compression::none)};
  driver::Table& old_driver = new_table();
  set_version<12020>(old_driver);
  driver::Table& new_driver = new_table();
  set_version<12080>(new_driver);
  EXPECT_EQ(best_image(images, device_of(old_driver, 86)).name(), "plain");
  EXPECT_EQ(best_image(images, device_of(new_driver, 86)).name(), "zstd");
  EXPECT_EQ(best_image(images, device_of(new_driver, 90)).name(), "exact");
  EXPECT_EQ(best_image(images, device_of(new_driver, 100)).name(), "zstd");
  EXPECT_EQ(best_image(images, Device::emulator()).name(), "zstd");
  EXPECT_EQ(best_image(images, Device::emulator({.arch = 100})).name(), "plain");

  const Image unreadable =
      Image::from_string(std::string(images[2].content()).replace(80, 8, 8, '\0'));
  EXPECT_EQ(best_image(std::array{unreadable, images[0]}, device_of(new_driver, 90)).name(),
            "plain");
}

}  // namespace
}  // namespace ptxrt::test
