#include "common/containers.hpp"
#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

Image compiled(const CompileOptions& options) {
  const Source source{.text = R"(
    __constant__ float weights[4];
    __device__ int counter;
    struct Big { char bytes[300]; };
    extern "C" __global__ void __launch_bounds__(256) k(int n, Big big, float a, float* out) {
      __shared__ float stage[100];
      stage[threadIdx.x] = big.bytes[1] * weights[n] * a;
      __syncthreads();
      *out = stage[n] + counter;
    })"};
  return compile(source, options).image;
}

/// A cubin as another compiler would have written it: without our signatures behind it.
std::string foreign_cubin(Arch arch) {
  const Image ours = compiled({.output = ImageKind::cubin, .arch = arch});
  return std::string(ours.content().substr(0, read_cubin(ours.content(), "").size));
}

TEST(Image, ComesFromAFileAStringOrUnterminatedBytes) {
  const std::string text = ptx_file(".entry k(.param .f32 a) {}");
  const ScratchFolder folder;
  const std::vector<unsigned char> bytes(text.begin(), text.end());
  for (const Image& image : {Image::read(folder.write("k.ptx", text)), Image::from_string(text),
                             Image::from_bytes(bytes)}) {
    EXPECT_EQ(image.content(), text);
    EXPECT_EQ(image.target(), Arch(70));
    EXPECT_EQ(image.isa_version(), (Version{7, 8}));
    EXPECT_EQ(to_string(image.kernel("k")), "k(f32)");
  }
  Image::from_string(text + '\0').write(folder / "copy.ptx");
  EXPECT_EQ(folder.read("copy.ptx"), text);
}

TEST(Image, AFileThatCannotBeReadIsNamedWithTheCause) {
  const ScratchFolder folder;
  EXPECT_THAT(message_of([&] { return Image::read(folder / "no.ptx"); }),
              HasSubstr("no.ptx: cannot read: No such file"));
  EXPECT_THAT(message_of([&] { return Image::read(folder.path()); }), HasSubstr("Is a directory"));
  std::filesystem::resize_file(folder.write("huge.ptx", ""), Image::max_bytes + 1);
  EXPECT_THAT(message_of([&] { return Image::read(folder / "huge.ptx"); }),
              HasSubstr("limit of 1 GiB"));
}

TEST(Image, AForeignCubinTellsItsTargetSizesAndVariables) {
  for (const Arch arch : {Arch("sm_80"), Arch("sm_90"), Arch("sm_90a")}) {
    const std::string bytes = foreign_cubin(arch);
    const Image image = Image::from_string(bytes);
    EXPECT_EQ(image.kind(), ImageKind::cubin);
    EXPECT_EQ(image.target(), arch);
    EXPECT_EQ(to_string(image.kernel("k")), "k(b32, b8[300], b32, b64)");
    EXPECT_EQ(image.kernel("k").max_threads, 256);
    // CUDA 12.0 also emits the constants of <nv/target> as variables.
    std::vector<GlobalVariable> variables = image.variables();
    std::erase_if(variables, [](const GlobalVariable& variable) {
      return variable.name.find("2nv6target") != std::string::npos;
    });
    EXPECT_THAT(variables, testing::UnorderedElementsAre(GlobalVariable{"weights", 16, true},
                                                         GlobalVariable{"counter", 4, false}));
    EXPECT_EQ(read_cubin(bytes, "").resources.at(0).shared_bytes, 400);
  }
}

TEST(Image, OurOwnCubinKeepsItsSignaturesOnDisk) {
  const ScratchFolder folder;
  compiled({.output = ImageKind::cubin}).write(folder / "k.cubin");
  EXPECT_EQ(Image::read(folder / "k.cubin").kernel("k"), compiled({}).kernel("k"));
}

TEST(Image, ACubinThatIsCutShortIsRefusedBeforeTheDriverReadsPastIt) {
  const std::string whole = foreign_cubin(80);
  for (std::size_t size = 4; size < whole.size(); size += 97) {
    EXPECT_THAT(message_of([&] { return Image::from_string(whole.substr(0, size)); }),
                HasSubstr("cut short"))
        << size;
  }
}

TEST(BestImage, IsAMatchingCubinElseTheNewestPtxThatLoads) {
  const auto ptx = [](const std::string& version, const std::string& target) {
    return Image::from_string(".version " + version + "\n.target " + target + "\n", target);
  };
  const std::vector images{ptx("8.0", "sm_90a"), ptx("7.0", "sm_80"), ptx("8.7", "sm_100"),
                           ptx("9.0", "sm_75")};
  EXPECT_EQ(best_image(images, Device::emulator({.arch = 75})).name(), "sm_75");
  EXPECT_EQ(best_image(images, Device::emulator({.arch = 86, .driver = Version{12, 2}})).name(),
            "sm_80");
  EXPECT_THAT(message_of([&] { return best_image(images, Device::emulator({.arch = 70})); }),
              HasSubstr("there is ptx for sm_90a, ptx for sm_80"));
}

using ImagesOnGpu = OnGpu;

void expect_runs(const Context& context, const Module& module) {
  module.global<float>("weights").fill(2);
  module.global<int>("counter").fill(1);
  const auto out = context.zeros<float>(1);
  const std::array<char, 300> big{0, 3};
  const Function kernel = module.function("k");
  kernel.launch({}, 0, big, 5.0F, out);
  EXPECT_THAT(out.download(), ElementsAre(31));
  EXPECT_THAT(message_of([&] { kernel.launch({}, 0, big, 5.0, out); }),
              HasSubstr("argument 3 is an 8-byte double, but the kernel takes a 4-byte value"));
}

TEST_F(ImagesOnGpu, AForeignCubinLoadsAndIsCheckedBySize) {
  const Module module =
      gpu().load(Image::from_string(foreign_cubin(gpu().device().arch())), {.max_registers = 32});
  expect_runs(gpu(), module);
  EXPECT_EQ(module.report().cache, CacheUse::miss);
  EXPECT_THAT(testing::PrintToString(module.report()),
              AllOf(HasSubstr("no JIT"), HasSubstr("no effect on machine code")));
}

TEST_F(ImagesOnGpu, ACubinForAnotherGpuIsExplained) {
  const Arch other = gpu().device().arch().number / 10 == 8 ? 90 : 80;
  EXPECT_THAT(message_of([&] { return gpu().load(Image::from_string(foreign_cubin(other))); }),
              HasSubstr("it holds cubin for " + to_string(other) + ", but the GPU is"));
}

TEST(Image, AFatbinIsRecognisedAndBounded) {
  const std::string bytes = fatbin_of({{Image::from_string(foreign_cubin(80))}});
  EXPECT_EQ(Image::from_string(bytes).kind(), ImageKind::fatbin);
  EXPECT_EQ(read_fatbin(bytes, "").at(0).arch, Arch(80));
  EXPECT_THAT(message_of([&] { return Image::from_string(bytes.substr(0, bytes.size() - 1)); }),
              HasSubstr("fatbin is cut short"));
  EXPECT_THAT(
      message_of([&] { return Context(Device::emulator()).load(Image::from_string(bytes)); }),
      HasSubstr("the emulator runs PTX"));
}

TEST_F(ImagesOnGpu, AFatbinLoadsAndIsCheckedBySize) {
  const Arch arch = gpu().device().arch();
  const Module module =
      gpu().load(Image::from_string(fatbin_of({{Image::from_string(foreign_cubin(arch))}})));
  EXPECT_TRUE(module.report().arguments_checked);
  EXPECT_EQ(to_string(module.kernels().at(0)), "k(b32, b8[300], b32, b64)");
  expect_runs(gpu(), module);
}

}  // namespace
}  // namespace ptxrt::test
