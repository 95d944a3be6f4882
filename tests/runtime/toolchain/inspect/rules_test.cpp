// One set of rules for every container, and the cases that the rules do not reach.
#include "common/containers.hpp"
#include "common/toolkit.hpp"
#include "compile/target.hpp"
#include "compile/toolkit.hpp"

namespace ptxrt::test {
namespace {

/// "yes", "no" or "cannot tell".
std::string answer(const Image& image, const CheckOptions& options) {
  try {
    return check(image, options).ok ? "yes" : "no";
  } catch (const Error& error) {
    return error.summary().starts_with("cannot tell") ? "cannot tell" : error.what();
  }
}

Image cubin_for(Arch arch, const std::string& text = "__global__ void k(float* x) { *x *= 2; }") {
  const bool relocatable = text.starts_with("extern");
  return compile({.text = text},
                 {.output = ImageKind::cubin, .arch = arch, .relocatable = relocatable})
      .image;
}

TEST(Rules, AContainerGetsTheAnswerOfItsImage) {
  const Version toolkit = nvrtc_info().version;
  const Image undefined =
      cubin_for(80, "extern __device__ int f(); __global__ void k(int* x) { *x = f(); }");
  const std::vector<std::tuple<Image, CheckOptions, std::string>> cases{
      {cubin_for(80), {.arch = 86, .driver = toolkit}, "yes"},
      {cubin_for(80), {.arch = 90}, "no"},
      {cubin_for(80), {.arch = 87}, "cannot tell"},
      {cubin_for(80), {.arch = 80, .driver = Version{toolkit.major - 1, 8}}, "no"},
      {cubin_for(80), {.arch = 80, .max_registers = 1}, "no"},
      {cubin_for("sm_90a"), {.arch = 90}, "yes"},
      {cubin_for("sm_90a"), {.arch = 91}, "no"},
      {undefined, {.arch = 80}, "no"},
      {Image::from_string(ptx_file(".entry k() { frob; }")), {.arch = 80}, "no"},
      {Image::from_string(".version 8.0\n.target sm_80\n"), {.driver = Version{11, 8}}, "no"}};
  for (const auto& [image, options, expected] : cases) {
    const std::string fatbin = fatbin_of({{image, Compression::lz4}});
    for (const std::string& bytes : {std::string(image.content()), fatbin, object_with(fatbin),
                                     archive_of({{"k.o", object_with(fatbin)}})}) {
      const Image file = Image::from_string(bytes);
      EXPECT_EQ(answer(file, options), expected)
          << to_string(file.kind()) << " on " << options.arch.value_or(Arch{});
    }
  }
}

TEST(Rules, ADriverTakesACubinBeforePtxAndPtxWhereACubinIsNotPromised) {
  const Image ptx = Image::from_string(ptx_file(".entry k() {}"));
  const Image fatbin = Image::from_string(fatbin_of({{cubin_for(80)}, {cubin_for(86)}, {ptx}}));
  const auto selected = [&](Arch gpu) {
    const auto images = list_images(fatbin, {.arch = gpu});
    return std::ranges::find(images, true, &ImageInspection::selected) - images.begin();
  };
  EXPECT_THAT((std::array{selected(80), selected(89), selected(87), selected(90), selected(60)}),
              ElementsAre(0, 1, 2, 2, 3));
  EXPECT_EQ(answer(fatbin, {.arch = 87}), "yes");
}

TEST(Rules, ZstdNeedsANewEnoughDriver) {
  const Image ptx = Image::from_string(ptx_file(".entry k() {}"));
  const Image fatbin = Image::from_string(fatbin_of({{ptx, Compression::zstd}}));
  EXPECT_EQ(answer(fatbin, {.arch = 80, .driver = Version{12, 3}}), "no");
  EXPECT_EQ(answer(fatbin, {.arch = 80, .driver = Version{12, 4}}), "yes");
  EXPECT_EQ(inspect(fatbin, {.arch = 80}).driver_needed, (Version{12, 4}));
}

TEST(Rules, EveryFatbinOfAHostFileMustLoadUnlessAPatternLeavesItOut) {
  const auto unit = [](const std::string& kernel, const char* target) {
    return fatbin_of({{Image::from_string(".version 8.0\n.target " + std::string(target) +
                                          "\n.address_size 64\n.entry " + kernel + "() {}")}});
  };
  const Image file =
      Image::from_string(object_with(unit("portable", "sm_75") + unit("hopper", "sm_90a")));
  EXPECT_EQ(answer(file, {.arch = 90}), "yes");
  EXPECT_EQ(answer(file, {.arch = 80}), "no");
  EXPECT_EQ(answer(file, {.arch = 80, .kernels = "port*"}), "yes");
  EXPECT_EQ(answer(file, {.arch = 80, .kernels = "hop"}), "no");
  EXPECT_THAT(answer(file, {.arch = 80, .kernels = "typo"}),
              HasSubstr("no kernel that matches 'typo'"));
}

TEST(Rules, CodeOfAnUnknownKindIsNoReasonToSayNo) {
  std::string fatbin = fatbin_of({{cubin_for(80)}, {cubin_for(90)}});
  fatbin[16] = 0x40;
  EXPECT_EQ(answer(Image::from_string(fatbin), {.arch = 80}), "cannot tell");
  EXPECT_EQ(answer(Image::from_string(fatbin), {.arch = 90}), "yes");
}

TEST(Rules, DriversDropOldGpusAndTheTablesEnd) {
  const Image volta = Image::from_string(ptx_file(".entry k() {}"));
  EXPECT_EQ(answer(volta, {.arch = 70, .driver = Version{13, 1}}), "no");
  EXPECT_NE(answer(volta, {.arch = 70, .driver = Version{13, 0}}), "no");
  EXPECT_EQ(answer(volta, {.arch = 107, .driver = Version{13, 0}}), "no");
  EXPECT_EQ(answer(volta, {.arch = 80, .driver = Version{99, 0}}), "cannot tell");
  EXPECT_EQ(answer(cubin_for(90), {.arch = 95, .driver = Version{13, 5}}), "cannot tell");
}

TEST(Rules, TheToolsAreAskedWhatTheyCompileFor) {
  EXPECT_THAT(detail::architectures_in("'compute_75','sm_150a','sm_150',\n'sm_75'"),
              ElementsAre(75, 150));
  for (const Arch arch : nvrtc_info().architectures) {
    EXPECT_TRUE(detail::supports(assembler_info(), arch)) << arch;
    EXPECT_TRUE(detail::supports(nvjitlink_info(), arch)) << arch;
  }
  EXPECT_FALSE(detail::supports(assembler_info(), 95));
  EXPECT_FALSE(detail::supports(nvjitlink_info(), 95));
}

TEST(Rules, ASourceIsJudgedForTheTargetThatWouldShip) {
  const Source hopper{.text =
                          "__global__ void k() { asm volatile(\"wgmma.fence.sync.aligned;\"); }"};
  EXPECT_FALSE(check(hopper, {}, {.arch = 90}).ok);
  EXPECT_TRUE(check(hopper, {}, {.arch = "sm_90a"}).ok);
}

TEST(Check, HoldsStackSharedMemoryAndOccupancyToTheirBudgets) {
  if (!has_ptxas()) GTEST_SKIP() << "needs ptxas";
  const Source source{"k.cu", R"(
    __global__ void __launch_bounds__(256) k(int* p) {
      __shared__ volatile int tile[10240];
      volatile int own[16];
      own[p[0]] = tile[p[1]];
      p[2] = own[p[3]];
    })"};
  const auto broken_rules = [&](CheckOptions options) {
    options.arch = 80;
    std::string rules;
    for (const Diagnostic& said : check(source, {}, options).inspection.diagnostics) {
      if (said.severity == Severity::error)
        rules += said.rule + ":" + std::to_string(said.origin.value().line);
    }
    return rules;
  };
  EXPECT_EQ(broken_rules({.max_stack_bytes = 64, .max_shared_bytes = 40960}), "");
  EXPECT_EQ(broken_rules({.max_stack_bytes = 63}), "max-stack:2");
  EXPECT_EQ(broken_rules({.max_shared_bytes = 40960, .dynamic_shared_bytes = 1}), "max-shared:2");
  // Four blocks of 41 KiB fit into an A100's 164.
  EXPECT_EQ(broken_rules({.min_occupancy = 0.5, .threads_per_block = 256}), "");
  EXPECT_EQ(broken_rules({.min_occupancy = 0.51, .threads_per_block = 256}), "min-occupancy:2");
  EXPECT_EQ(broken_rules({.min_occupancy = 0.1, .threads_per_block = 512}), "min-occupancy:2");
  EXPECT_THAT(
      message_of([&] { return check(source, {}, {.min_occupancy = 50, .threads_per_block = 32}); }),
      HasSubstr("a fraction from 0 to 1"));
}

}  // namespace
}  // namespace ptxrt::test
