#include <malloc.h>

#include <future>

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

using Compile = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Compile);

TEST(Nvrtc, BringsItsBuiltinsFromBesideItself) {
  // The loader would look for them on the program's paths, where a wheel's are not.
  static_cast<void>(compile({.text = "__global__ void k() {}"}, {.cache = Cache::none()}));
  const auto folder = std::filesystem::canonical(nvrtc_info().path).parent_path();
  EXPECT_THAT(support::read_file("/proc/self/maps"),
              HasSubstr((folder / "libnvrtc-builtins").string()));
}

TEST_P(Compile, TakesHeadersDefinesAndTemplateNames) {
  const ScratchFolder folder;
  folder.write("include/outer.cuh", "#include \"sub/inner.cuh\"\n");
  folder.write("include/sub/inner.cuh", "#include \"sibling.cuh\"\n");
  folder.write("include/sub/sibling.cuh", "constexpr int on_disk = 100;\n");
  folder.write("src/beside.cuh", "constexpr int beside = 20;\n");
  Source source = Source::read(folder.write("src/k.cu",
                                            "\xEF\xBB\xBF"
                                            R"(
    #include <outer.cuh>
    #include "beside.cuh"
    #include "memory.cuh"
    using Whole = int;
    template <class T, int N> __global__ void k(T* out) { *out = N + DEFINED + on_disk + beside + in_memory; })"));
  source.headers["memory.cuh"] = "constexpr int in_memory = 3;";

  const Module module = gpu().load(source, {.defines = {{"DEFINED", "4000"}},
                                            .include_dirs = {folder / "include"},
                                            .names = {"k<Whole, 5 * 10000>"}});
  const auto out = gpu().zeros<int>(1);
  module.function("k<Whole, 5 * 10000>").launch({}, out);
  EXPECT_THAT(out.download(), ElementsAre(54123));
  EXPECT_EQ(module.function("k<int, 50000>").signature().demangled, "void k<int, 50000>(int*)");
  EXPECT_EQ(module.image().kind(),
            gpu().device().is_emulated() ? ImageKind::ptx : ImageKind::cubin);
  EXPECT_GT(module.report().compilation.value().compile_ms, 0);
}

TEST(Compiler, FindsTheToolkitsHeadersWithNoFlags) {
  const Source source{.text = R"(
    #include <cuda_fp16.h>
    #include <cuda/std/cstdint>
    extern "C" __global__ void k(__half h, cuda::std::int16_t* out) { *out = __half2short_rn(h); })"};
  EXPECT_EQ(to_string(compile(source).image.kernel("k")), "k(b8[2], u64)");
}

TEST(Compiler, PtxIsForTheOldestTargetAndACubinHasResources) {
  const Source source{.text = "__global__ void k(float* p) { *p = 1; }"};
  EXPECT_EQ(compile(source).image.target(), nvrtc_info().architectures.front());
  const Compilation cubin = compile(source, {.output = ImageKind::cubin, .arch = "sm_90a"});
  EXPECT_EQ(cubin.image.target(), Arch("sm_90a"));
  EXPECT_GT(cubin.report.kernels.at(0).registers, 0);
  EXPECT_EQ(cubin.report.kernels.at(0).spill_bytes, 0);
  EXPECT_THAT(cubin.report.diagnostics, IsEmpty());
}

TEST(Compiler, AnErrorCarriesTheLogAndItsDiagnostics) {
  const Source source{.name = "k.cu", .text = "__global__ void k() {\n  int unused;\n  nope();\n}"};
  const auto error = thrown_by<CompileError>([&] { return compile(source); });
  EXPECT_THAT(error.report().log, HasSubstr("k.cu(3): error"));
  EXPECT_THAT(error.what(), AllOf(HasSubstr("k.cu does not compile"), HasSubstr("k.cu:3"),
                                  HasSubstr("\"nope\" is undefined")));
  EXPECT_THAT(message_of([&] { return compile({}, {.flags = {"--bogus"}}); }),
              HasSubstr("--bogus"));
  EXPECT_THAT(message_of([&] { return compile({.text = std::string("a\0b", 3)}); }),
              HasSubstr("NUL byte at offset 1"));
}

TEST(Compiler, AnArchitectureThatItDoesNotKnowNamesTheCompiler) {
  for (const Arch arch : {Arch(20), Arch("sm_80a"), Arch(990)}) {
    EXPECT_THAT(message_of([&] { return compile({}, {.arch = arch}); }),
                AllOf(HasSubstr(nvrtc_info().path.string()),
                      HasSubstr("does not compile for " + to_string(arch))));
  }
}

TEST(Compiler, ThreadsCompileAtOnce) {
  std::vector<std::future<Compilation>> results;
  results.reserve(4);
  for (int i = 0; i < 4; ++i) {
    results.push_back(std::async(std::launch::async, [i] {
      return compile({.text = "extern \"C\" __global__ void NAME() {}"},
                     {.defines = {{"NAME", "k" + std::to_string(i)}}});
    }));
  }
  for (int i = 0; i < 4; ++i)
    EXPECT_EQ(results[i].get().image.kernels().at(0).name, "k" + std::to_string(i));
}

TEST(Compiler, AMissingOneSaysWhereItWasLookedFor) {
  const ScopedVariable hidden("PTXRT_CUDA_HOME", "/nonexistent");
  in_new_process([] {
    const auto error = thrown_by([] { return compile({}); });
    EXPECT_EQ(error.kind(), ErrorKind::no_compiler);
    EXPECT_THAT(error.what(), HasSubstr("not under /nonexistent"));
  });
}

TEST(Compiler, AFlagThatChangesTheOutputIsReportedTrulyOrRefused) {
  const Source source{.text = "__global__ void k() {}"};
  const CompileOptions retargeted{.output = ImageKind::cubin, .flags = {"-arch=sm_90"}};
  if (nvrtc_info().version < Version{12, 9}) {
    EXPECT_THAT(message_of([&] { return compile(source, retargeted); }),
                HasSubstr("defined more than once"));
  } else {
    const auto [cubin, report] = compile(source, retargeted);
    EXPECT_EQ(std::tuple(cubin.target(), report.arch), std::tuple(Arch(90), Arch(90)));
  }
  EXPECT_THAT(message_of([&] { return compile(source, {.flags = {"-dlto"}}); }),
              HasSubstr("made no ptx with the options '-dlto'"));
}

TEST(Compiler, AnOriginHasTheFilesRealName) {
  const Source source{"größe.cu", "__global__ void k() { asm(\"frob;\"); }"};
  const auto error =
      thrown_by<CompileError>([&] { return compile(source, {.output = ImageKind::cubin}); });
  EXPECT_THAT(error.diagnostics().at(0).origin.value().file, testing::EndsWith("/größe.cu"));
}

TEST(Variant, AValueMayBeATypeOfSeveralWords) {
  const Variant variant =
      Variant::parse("T=unsigned long long,FAST U=Pair<int, float> V=const Real * W=long N=4");
  EXPECT_EQ(variant, (Variant{{"T", "unsigned long long"},
                              {"FAST", 1},
                              {"U", "Pair<int, float>"},
                              {"V", "const Real *"},
                              {"W", "long"},
                              {"N", 4}}));
  EXPECT_EQ(Variant::parse(to_string(variant)), variant);
}

TEST(Compiler, ACarriageReturnEndsALine) {
  const Source source{.text = "// a comment\r#include <h.cuh>\r__device__ int value = VALUE;\r",
                      .headers = {{"h.cuh", "// another\r#define VALUE 7\r"}}};
  EXPECT_THAT(std::string(compile(source).image.content()), HasSubstr("value = 7;"));
  const auto error =
      thrown_by<CompileError>([] { return compile({.text = "//\r\n//\rnonsense;"}); });
  EXPECT_EQ(error.diagnostics().at(0).line, 3);

  const ScratchFolder folder;
  const Source includer{folder / "k.cu", "#include \"h.cuh\"\n__device__ int value = VALUE;"};
  folder.write("h.cuh", "// a comment\r#define VALUE 1\r");
  EXPECT_THAT(std::string(compile(includer).image.content()), HasSubstr("value = 1;"));
  const Source by_macro{folder / "k.cu", "#define NAME \"h.cuh\"\n#include NAME\n"};
  EXPECT_THAT(thrown_by<InputError>([&] { return compile(by_macro); }).what(),
              HasSubstr("h.cuh:1: a line ends in CR alone"));
  folder.write("h.cuh", "// a comment\r\n#define VALUE 2\r\n");
  EXPECT_THAT(std::string(compile(includer).image.content()), HasSubstr("value = 2;"));
}

TEST(Compiler, ASourceThatIncludesNoFileLeaksNothing) {
  const auto heap_after = [](int compiles) {
    for (int i = 0; i < compiles; ++i)
      compile({.text = "#include <stdio.h>\n__global__ void k() {}"}, {.cache = Cache::none()});
    return static_cast<long>(mallinfo2().uordblks);
  };
  const long before = heap_after(10);
  if (before == 0) GTEST_SKIP() << "a sanitizer has replaced the allocator";
  // A time trace would leak 13 KB each time.
  EXPECT_LT(heap_after(40) - before, 40 * 4000);
}

TEST_P(Compile, FindsWhatThePointersOfCLinkageKernelsPointTo) {
  const Source source{.text = R"(
    using Real = float;
    extern "C" __global__ void k(Real* x, unsigned bits) { *x += bits >> 31; }
    namespace outer { namespace inner { extern "C" __global__ void nested(const int* n) {} } }
    #define HIDDEN namespace hidden
    HIDDEN { extern "C" __global__ void unreachable(float* x) { *x = 1; } })"};
  const Module module = gpu().load(source, {.extern_c_types = true});
  const auto floats = gpu().upload(std::vector{1.0F, 1.0F});
  const auto doubles = gpu().upload(std::vector{1.0});
  module.function("k").launch({}, floats, -1);
  EXPECT_THAT(floats.download(), ElementsAre(2, 1));
  EXPECT_THAT(message_of([&] { module.function("k").launch({}, doubles, 0); }),
              HasSubstr("the kernel takes a pointer (float*)"));
  EXPECT_EQ(module.image().kernel("nested").parameters.at(0).cxx_type, "int const*");
  EXPECT_EQ(module.image().kernel("unreachable").parameters.at(0).cxx_type, "");
}

}  // namespace
}  // namespace ptxrt::test
