// Images that a build leaves to their first use. mark.cu is embedded for sm_75 and sm_90, in a
// build whose scope is an sm_80 GPU.
#include "common/devices.hpp"
#include "compile/recipe.hpp"
#include "mark_kernels.hpp"

namespace ptxrt::test {
namespace {

TEST(DeferredImages, AreThoseThatTheScopesGpusWouldNotLoad) {
  std::vector<std::string> entries;
  for (const Bundle::Entry& entry : MarkKernels::bundle().entries()) {
    if (entry.variant != "STEP=1") continue;
    entries.push_back(to_string(entry.arch) + " " + std::string(to_string(entry.kind)) +
                      (entry.is_deferred ? ", deferred" : ""));
  }
  EXPECT_THAT(entries, ElementsAre("sm_75 ptx", "sm_90 ptx, deferred", "sm_90 cubin, deferred"));
}

TEST(DeferredImages, TurnOutAsTheirEntriesSay) {
  const Bundle& bundle = MarkKernels::bundle();
  for (const Bundle::Entry& entry : bundle.entries()) {
    const Image image = bundle.image(entry);
    EXPECT_EQ(image.kind(), entry.kind);
    EXPECT_EQ(image.target(), entry.arch);
    if (entry.kind == ImageKind::ptx) {
      EXPECT_EQ(image.isa_version(), entry.isa);
    }
  }
}

TEST(DeferredImages, HaveTheirVariantAndTheirTarget) {
  const Context context(Device::emulator({.arch = 90}));
  const Bundle& bundle = MarkKernels::bundle();
  const auto out = context.zeros<int>(1);
  std::vector<int> marks;
  for (const Bundle::Entry& entry : bundle.entries()) {
    if (entry.kind != ImageKind::ptx) continue;
    context.load(bundle.image(entry)).function("mark").launch({}, out);
    marks.push_back(out.download()[0]);
  }
  EXPECT_THAT(marks, ElementsAre(10751, 10901, 10752, 10902));
}

TEST(DeferredImages, AreRefusedOnceTheirFilesHaveChanged) {
  const ScratchFolder folder;
  folder.write("k.cuh", "constexpr int value = 1;");
  folder.write("k.cu", "#include \"k.cuh\"\n__global__ void k(int* out) { *out = value; }");
  const std::string recipe = detail::write_recipe({.source = folder / "k.cu", .target = 80});
  const auto follow = [&] { return detail::follow_recipe(recipe); };
  EXPECT_EQ(follow().kernels().size(), 1);

  folder.write("k.cuh", "constexpr int value = 2;");
  EXPECT_THAT(message_of(follow), AllOf(HasSubstr("has changed"), HasSubstr("build again")));
  std::filesystem::remove(folder / "k.cu");
  EXPECT_THAT(message_of(follow), HasSubstr("its source is gone"));
}

}  // namespace
}  // namespace ptxrt::test
