#include "cache/store.hpp"
#include "common/devices.hpp"
#include "compile/includes.hpp"
#include "compile/keys.hpp"
#include "compile/target.hpp"
#include "compile/tool.hpp"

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

/// The initial value of the variable `value`, which `text` defines.
std::string compiled_value(const ScratchFolder& folder, const std::string& text) {
  const Image ptx = compile(Source::read(folder.write("k.cu", text))).image;
  for (const auto& variable : ptx.outline()->variables) {
    if (variable.name == "value") return std::string(variable.initializer);
  }
  return "";
}

TEST(Headers, AFileBesideAnotherHeaderWinsOverOurs) {
  const ScratchFolder folder;
  folder.write("lib/queue.h", "#include \"limits.h\"\n#ifndef MOST\n#define MOST 1024\n#endif\n");
  const std::string text = "#include \"lib/queue.h\"\n__device__ long long value = MOST;";
  EXPECT_THAT(compiled_value(folder, text), HasSubstr("1024"));
  folder.write("lib/limits.h", "#define MOST 8\n");
  EXPECT_THAT(compiled_value(folder, text), HasSubstr("8"));
}

TEST(Headers, ACachedCompileInWhichOursHidTheUsersIsDoneAgain) {
  const ScratchFolder folder;
  folder.write("lib/queue.h", "#include \"limits.h\"\n");
  const auto own = folder.write("lib/limits.h", "");
  const Source source{folder / "k.cu", "#include \"lib/queue.h\"\n"};
  const CompileOptions options{.arch = 80, .cache = Cache::in_memory()};
  Compilation compiled = compile(source, options);
  EXPECT_EQ(compile(source, options).report.cache, CacheUse::hit);

  // The entry as version 0.1.0 wrote it.
  const detail::Tool& nvrtc = detail::nvrtc_tool();
  const cache::Key key = detail::compile_key(source, options, nvrtc.build(), nvrtc.file());
  cache::Store& store = cache::store_of(options.cache.value());
  cache::Entry entry = *store.find(key);
  ASSERT_EQ(std::erase(compiled.report.headers, own), 1);
  entry.payload = detail::to_payload(compiled);
  store.put(key, entry);
  EXPECT_EQ(compile(source, options).report.cache, CacheUse::miss);
}

TEST(Headers, OneWithAByteOrderMarkIsReadOnceUnderEverySpellingAndEditsShow) {
  const ScratchFolder folder;
  folder.write("lib/base.h", "#define BASE 40\n");
  folder.write("lib/other.h", "#include \"marked.h\"\n");
  const std::string text =
      "#include \"lib/marked.h\"\n#include \"lib/other.h\"\n__device__ long long value = sum;";
  for (const std::string digit : {"2", "3"}) {
    folder.write("lib/marked.h",
                 "\xEF\xBB\xBF#pragma once\n#include \"base.h\"\nconstexpr int sum = BASE + " +
                     digit + ";\n");
    EXPECT_THAT(compiled_value(folder, text), HasSubstr("4" + digit));
  }
}

TEST(Headers, AMacroMayHaveANameThatNvrtcsOwnHeaderUses) {
  const Image image =
      compile({.text = "__global__ void k(T*) {}"}, {.defines = {{"T", "unsigned int"}}}).image;
  EXPECT_EQ(image.kernel("k").demangled, "k(unsigned int*)");
}

TEST(Headers, CommonUsesOfTheCLibraryCompileAsWithNvcc) {
  const auto compiles = [](const std::string& text) {
    return compile({.text = text}, {.output = ImageKind::cubin, .arch = 90}).image.kernels().size();
  };
  EXPECT_EQ(compiles(R"(#include <float.h>
    #include <cmath>
    #include <cuda.h>
    #include <limits>
    static_assert(FLT_MAX == std::numeric_limits<float>::max() && DBL_MIN == std::numeric_limits<double>::min());
    static_assert(DBL_EPSILON == std::numeric_limits<double>::epsilon() && M_SQRT2 * M_SQRT1_2 > 0.999999);
    __global__ void k(CUtensorMap, double* x) { cudaGridDependencySynchronize(); *x = HUGE_VAL; })"),
            1);
  for (const std::string line : {"using namespace std;", "using std::exp; using std::isinf;"}) {
    EXPECT_EQ(compiles("#include <cmath>\n" + line +
                       "\n__global__ void k(float* x) { *x = isinf(*x) + exp(*x); }"),
              1);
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

  detail::CompileJob job{source.name, source.text,   source.headers, {"-I" + folders[0].string()},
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
