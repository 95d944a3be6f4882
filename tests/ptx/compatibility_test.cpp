#include "ptxrt/ptx/compatibility.hpp"

#include <algorithm>

#include "common/common.hpp"

namespace ptxrt::test {
namespace {

std::string obstacles(const std::string& text, const ptx::Platform& platform) {
  std::string all;
  for (const auto& found : ptx::obstacles(ptx::parse_outline(text, "k.ptx"), "k.ptx", platform)) {
    all += to_string(found) + "\n";
  }
  return all;
}

TEST(Arch, ReadsEverySpellingAndSortsByNumber) {
  for (const char* name : {"sm_90a", "compute_90a", "90a", "9.0a"}) {
    EXPECT_EQ(Arch(name), Arch(90, Arch::Scope::exact)) << name;
  }
  for (const char* name : {"", "sm_", "sm_9", "hopper", "sm_90x", "-80"}) {
    EXPECT_EQ(Arch::parse(name), std::nullopt) << name;
  }
  std::vector<Arch> all{"sm_100", "sm_90a", "sm_120", "sm_90", "sm_100f"};
  std::ranges::sort(all);
  EXPECT_THAT(all, ElementsAre(Arch("sm_90"), Arch("sm_90a"), Arch("sm_100"), Arch("sm_100f"),
                               Arch("sm_120")));
}

TEST(Arch, AppliesEachSuffixsRule) {
  const auto runs = [](Arch target) {
    std::vector<int> gpus;
    for (const int gpu : {80, 86, 90, 100, 103, 110, 120, 121}) {
      if (target.ptx_runs_on(gpu)) gpus.push_back(gpu);
    }
    return gpus;
  };
  EXPECT_THAT(runs("sm_103"), ElementsAre(103, 110, 120, 121));
  EXPECT_THAT(runs("sm_90a"), ElementsAre(90));
  EXPECT_THAT(runs("sm_100a"), ElementsAre(100));
  EXPECT_THAT(runs("sm_100f"), ElementsAre(100, 103));
  EXPECT_THAT(runs("sm_101a"), ElementsAre(110));
  EXPECT_THAT(runs("sm_120f"), ElementsAre(120, 121));
  EXPECT_TRUE(Arch(80).cubin_runs_on(86));
  EXPECT_FALSE(Arch(86).cubin_runs_on(80));
  EXPECT_FALSE(Arch(80).cubin_runs_on(90));
}

TEST(Compatibility, KnowsWhichDriverReadsWhichPtx) {
  EXPECT_EQ(ptx::cuda_for_isa({8, 5}), (Version{12, 5}));
  EXPECT_EQ(ptx::cuda_for_isa({8, 7}), (Version{12, 8}));
  EXPECT_EQ(ptx::cuda_for_isa({9, 5}), (Version{13, 5}));
  EXPECT_EQ(ptx::newest_isa({12, 6}), (Version{8, 5}));
  EXPECT_EQ(ptx::newest_isa({14, 0}), std::nullopt);
  EXPECT_EQ(ptx::cuda_for_branch(550), (Version{12, 4}));
}

TEST(Compatibility, PtxNewerThanTheDriverNamesAllThreeVersions) {
  const std::string text = ".version 9.0\n.target sm_80\n";
  EXPECT_EQ(obstacles(text, {80, Version{13, 0}}), "");
  EXPECT_THAT(obstacles(text, {80, Version{12, 2}}),
              AllOf(HasSubstr("k.ptx:1: error: the file is PTX 9.0"),
                    HasSubstr("CUDA 12.2 (r535) reads PTX only up to 8.2"),
                    HasSubstr("update the driver to CUDA 13.0 (r580)")));
}

TEST(Compatibility, ATargetThatTheGpuCannotRunIsExplained) {
  EXPECT_THAT(obstacles(".version 8.0\n.target sm_90\n", {80}),
              HasSubstr("k.ptx:2: error: the file targets sm_90, which runs on sm_90 and later "
                        "GPUs, but the GPU is sm_80"));
  EXPECT_THAT(obstacles(".version 8.0\n.target sm_90a\n", {100}), HasSubstr("sm_90 alone"));
  EXPECT_EQ(obstacles(".version 8.0\n.target sm_90a\n", {90}), "");
}

TEST(Compatibility, AVersionTooOldForItsTargetNamesTheOneNeeded) {
  EXPECT_THAT(obstacles(".version 7.5\n.target sm_89\n", {89}), HasSubstr("write .version 7.8"));
  EXPECT_THAT(obstacles(".version 7.8\n.target sm_90a\n", {90}), HasSubstr("write .version 8.0"));
}

TEST(Compatibility, NarrowAddressesAnOldDriverAndUndefinedSymbolsAreObstacles) {
  EXPECT_THAT(obstacles(".version 7.0\n.target sm_70\n.address_size 32\n", {80}),
              HasSubstr("32-bit addresses"));
  EXPECT_THAT(obstacles(ptx_file(""), {120, Version{12, 4}}), HasSubstr("does not know sm_120"));
  EXPECT_THAT(
      obstacles(ptx_file(".extern .func _Z1gi();\n.entry k() { call _Z1gi; }"), {80}),
      AllOf(HasSubstr("k.ptx:5: error: 'g(int)' is used but not defined"), HasSubstr("link")));
}

}  // namespace
}  // namespace ptxrt::test
