// Spills by source line, and the listings of PTX and machine code.
#include "common/toolkit.hpp"
#include "inspect/nvdisasm.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

/// `spilling` spills at lines 6 and 7 under a cap of 32 registers; `indexed` only has a local
/// array.
Source spilling_source(const ScratchFolder& folder) {
  return Source::read(folder.write("größe.cu", R"(#include "peek.cuh"
    extern "C" __global__ void spilling(volatile float* p) {
      float kept[60];
      // Every value is live at once.
#pragma unroll
      for (int i = 0; i < 60; ++i) kept[i] = peek(p + i);
      for (int i = 0; i < 60; ++i) p[i] = kept[59 - i];
    }
    extern "C" __global__ void indexed(int* p) {
      volatile int own[16];
      own[p[0]] = 1;
      p[1] = own[p[2]];
    })"));
}

class Spills : public testing::Test {
 protected:
  void SetUp() override {
    if (!marks_spills()) GTEST_SKIP() << "needs ptxas 13.0 and nvdisasm 13.4";
    folder_.write("peek.cuh", "__device__ inline float peek(volatile float* p) { return *p; }\n");
  }
  [[nodiscard]] Source source() const { return spilling_source(folder_); }

  static constexpr LoadOptions capped{.max_registers = 32};

 private:
  ScratchFolder folder_;
};

TEST_F(Spills, EachIsTracedToItsLineAndTheyAddUpToWhatPtxasSays) {
  const Inspection inspection = inspect(source(), {}, {.jit = capped, .listings = true});
  const KernelInspection& kernel = inspection.kernels.at(0);
  std::size_t stores = 0;
  for (const Spill& spill : kernel.spills) {
    EXPECT_EQ(spill.origin.file, source().name);
    EXPECT_THAT(spill.origin.line, testing::AnyOf(6, 7));
    stores += spill.stores;
  }
  EXPECT_GT(stores, 0);
  EXPECT_EQ(4 * stores, kernel.resources.spill_bytes);
  EXPECT_GT(kernel.spills.at(0).stores, 0);
  EXPECT_GT(kernel.spills.at(1).loads, 0);
  EXPECT_THAT(inspection.kernels.at(1).spills, IsEmpty());

  EXPECT_THAT(to_sass_text(kernel),
              AllOf(HasSubstr("// größe.cu:6  for (int i = 0;"), HasSubstr("  <- spill\n")));
  EXPECT_THAT(to_sass_text(inspection.kernels.at(1)),
              AllOf(HasSubstr("STL"), Not(HasSubstr("<- spill"))));
  EXPECT_THAT(
      to_html(inspection, source()),
      AllOf(HasSubstr("größe.cu:6</small>for (int i = 0; i &#60; 60"),
            HasSubstr("ld.volatile.global.f32"), testing::ContainsRegex("<mark>[0-9a-f]+  STL")));
}

TEST_F(Spills, WithoutLineInformationPtxHasItsOwnLinesAndACubinStillHasCounts) {
  const Image ptx = compile(source(), {.arch = 80}).image;
  const KernelInspection from_ptx = inspect(ptx, {.jit = capped, .listings = true}).kernels.at(0);
  const Origin origin = from_ptx.spills.at(0).origin;
  EXPECT_EQ(origin.file, ptx.name());
  EXPECT_THAT(std::ranges::find(from_ptx.ptx, origin.line, &ListingLine::position)->text,
              HasSubstr("ld.volatile"));

  const Image cubin = assemble(ptx, {.jit = capped}).image;
  const InspectOptions all{.kernels = "spilling", .spills = SpillTrace::all};
  EXPECT_EQ(inspect(cubin, all).kernels.at(0).resources.spill_bytes,
            from_ptx.resources.spill_bytes);
  EXPECT_EQ(inspect(cubin, {.kernels = "spilling"}).kernels.at(0).resources.spill_bytes,
            std::nullopt);
  EXPECT_FALSE(check(cubin, {.no_spills = true}).ok);
  EXPECT_TRUE(check(cubin, {.no_spills = true, .kernels = "indexed"}).ok);
}

TEST_F(Spills, ThoseOfACalleeCountForItsKernelInEveryKindOfInput) {
  const std::string text =
      support::replaced(register_hungry, "extern \"C\" __global__", "__device__ __noinline__");
  const Source source{
      .text = text + "\n__global__ void k(float* p) { hungry(p); }\n__global__ void other() {}"};
  const Image ptx = compile(source, {.arch = 80}).image;
  const Image object = compile(source, {.arch = 80, .relocatable = true}).image;
  const auto spilled = [](const Image& image) {
    const InspectOptions options{.jit = capped, .kernels = "k", .spills = SpillTrace::all};
    return inspect(image, options).kernels.at(0).resources.spill_bytes;
  };
  EXPECT_GT(spilled(ptx), 200U);
  EXPECT_EQ(spilled(assemble(ptx, {.jit = capped}).image), spilled(ptx));
  EXPECT_GT(spilled(link(std::array{object}, {.jit = capped}).image), 200U);
}

TEST_F(Spills, ACompilersOwnRegisterCapCounts) {
  EXPECT_TRUE(check(source(), {}, {.no_spills = true}).ok);
  const CheckResult result = check(source(), {.flags = {"--maxrregcount=32"}}, {.no_spills = true});
  EXPECT_FALSE(result.ok);
  EXPECT_THAT(result.inspection.kernels.at(0).spills, Not(IsEmpty()));
}

TEST(Disassembly, InlinedCodeHasTheInnermostLineOfTheKernelsOwnFile) {
  const auto kernels = detail::parse_disassembly(R"(
k:
.text.k:
  //## File "/cuda/include/a.h", line 9 inlined at "/w/\303/251.cu", line 2
  //## File "/w/\303/251.cu", line 2 inlined at "/w/\303/251.cu", line 5
  //## File "/w/\303/251.cu", line 5
        /*0000*/              @!P0 STL.64 [R1], R2      (*"SpillRefill"*);
.L_x_0:
.L_x_1:
        /*0010*/                   BRA `(.L_x_0) ;
)");
  const auto& listing = kernels.at("k");
  ASSERT_EQ(listing.size(), 3);
  EXPECT_EQ(std::tie(listing[0].text, listing[0].is_spill),
            std::tuple("@!P0 STL.64 [R1], R2", true));
  EXPECT_EQ(listing[1].text, ".L_x_0:");
  EXPECT_EQ(std::tie(listing[2].position, listing[2].text, listing[2].origin),
            std::tuple(16, "BRA `(.L_x_0)", Origin{"/w/é.cu", 2}));
}

TEST(Listings, NeverQuoteAFileThatIsNoSource) {
  const ScratchFolder folder;
  KernelInspection kernel;
  for (const char* name : {"secret.txt", "k.cu"})
    kernel.sass.push_back(
        {.text = "EXIT", .origin = {folder.write(name, std::string("in ") + name), 1}});
  EXPECT_THAT(to_sass_text(kernel), AllOf(HasSubstr("in k.cu"), Not(HasSubstr("in secret"))));
}

}  // namespace
}  // namespace ptxrt::test
