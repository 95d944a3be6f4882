#include "common/devices.hpp"
#include "compile/includes.hpp"
#include "compile/target.hpp"

namespace ptxrt::test {
namespace {

using StandardHeaders = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(StandardHeaders);

TEST_P(StandardHeaders, WorkBesideLibcuxx) {
  const auto out = gpu().zeros<std::uint32_t>(3);
  load_cuda(R"(
    #include <stdint.h>
    #include <stdio.h>
    #include <cmath>
    #include <cstdint>
    #include <cuda/std/type_traits>
    #include <limits>
    #include <type_traits>
    #include <utility>
    static_assert(std::is_same<std::int64_t, int64_t>::value && sizeof(std::size_t) == 8);
    static_assert(cuda::std::is_same<std::make_unsigned<int>::type, uint32_t>::value);
    __global__ void k(std::uint32_t* out, float x) {
      out[0] = std::numeric_limits<std::int16_t>::max();
      out[1] = std::sqrt(x) + std::fabs(-1.0f) + std::isnan(NAN);
      out[2] = std::move(UINT8_MAX);
    })")
      .function("k")
      .launch({}, out, 49.0F);
  EXPECT_THAT(out.download(), ElementsAre(32767, 9, 255));
}

TEST(Headers, TheUsersOwnWinOverOursAndAMissingOneGetsAHint) {
  const ScratchFolder folder;
  folder.write("stdint.h", "#define MINE\n");
  const Source source{.text = "#include <stdint.h>\nMINE __global__ void k() {}"};
  EXPECT_EQ(compile(source, {.include_dirs = {folder.path()}}).image.kernels().size(), 1);
  EXPECT_THAT(message_of([] { return compile({.text = "#include <vector>"}); }),
              HasSubstr("libcu++"));
}

TEST(Headers, AFileBesideTheSourceCountsOnlyInQuotes) {
  const ScratchFolder folder;
  folder.write("stdint.h", "#define MINE\n");
  for (const char* text : {"#include <stdint.h>\n__global__ void k(int8_t) {}",
                           "#include \"stdint.h\"\nMINE __global__ void k() {}"}) {
    EXPECT_EQ(compile(Source::read(folder.write("k.cu", text))).image.kernels().size(), 1);
  }
}

TEST(Headers, ThoseThatWereReadAreListed) {
  const ScratchFolder folder;
  const auto outer = folder.write("include/a b.cuh", "  #  include \"sub/inner.cuh\"\n");
  const auto inner =
      folder.write("include/sub/inner.cuh", "#pragma once\n#include \"inner.cuh\"\n");
  const auto beside = folder.write("src/beside.cuh", "");
  folder.write("include/beside.cuh", "#error shadowed\n");
  Source source =
      Source::read(folder.write("src/k.cu", "#include \"beside.cuh\"\n#include <memory.cuh>\n"));
  source.headers["memory.cuh"] = "#include <a b.cuh>\n";
  const std::vector folders{folder / "include"};
  EXPECT_THAT(compile(source, {.include_dirs = folders}).report.headers,
              ElementsAre(outer, inner, beside));

  detail::NvrtcJob job{source.name, source.text,   source.headers, {"-I" + folders[0].string()},
                       {},          ImageKind::ptx};
  EXPECT_THAT(detail::scanned_headers(job).files, ElementsAre(outer, inner, beside));
  EXPECT_TRUE(detail::scanned_headers(job).complete);
  EXPECT_THAT(detail::traced_headers("{}", job).files, ElementsAre(outer, inner, beside));
  job.text += "#include NAMED_BY_A_MACRO\n";
  EXPECT_FALSE(detail::scanned_headers(job).complete);
  EXPECT_FALSE(detail::traced_headers("{}", job).complete);
}

TEST(Target, AGpuThatNvrtcDoesNotKnowGetsPtxForTheNewestBelowIt) {
  // CUDA 13 dropped sm_101, and CUDA 12 before 12.8 never had it.
  const Device device = Device::emulator({.arch = 101});
  if (detail::supports(nvrtc_info(), 101)) GTEST_SKIP() << "this NVRTC knows sm_101";
  EXPECT_EQ(target_for(device), detail::supports(nvrtc_info(), 100) ? Arch(100) : Arch(90));
}

TEST(Target, AnAssemblerErrorPointsToTheCudaLine) {
  const Source source{.name = "k.cu",
                      .text = "__global__ void k() {\n\n  asm volatile(\"frob;\");\n}"};
  const auto error =
      thrown_by<CompileError>([&] { return compile(source, {.output = ImageKind::cubin}); });
  const Diagnostic& diagnostic = error.diagnostics().at(0);
  EXPECT_THAT(diagnostic.excerpt, HasSubstr("frob;"));
  EXPECT_THAT(diagnostic.origin.value().file, testing::EndsWith("k.cu"));
  EXPECT_EQ(diagnostic.origin.value().line, 3);
}

}  // namespace
}  // namespace ptxrt::test
