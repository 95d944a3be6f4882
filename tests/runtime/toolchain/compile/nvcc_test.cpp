// nvcc as a compiler, and as NVRTC's fallback.
#include "common/devices.hpp"
#include "common/toolkit.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

class Nvcc : public OnEmulator {
 protected:
  void SetUp() override {
    if (!has(nvcc_info)) GTEST_SKIP() << "needs nvcc";
    OnEmulator::SetUp();
  }
};

TEST_F(Nvcc, StepsInForHostCodeAndItsCacheFollowsTheHeaders) {
  const ScratchFolder folder;
  folder.write("far/value.h", "#define VALUE 1\n");
  const Source source = Source::read(folder.write("k.cu", R"(#include <time.h>
    #include <value.h>
    template <class T> __global__ void fill(T* x) { *x = VALUE; }
    int main() { fill<<<1, 1>>>((int*)nullptr); })"));
  const CompileOptions options{.include_dirs = {folder / "near", folder / "far"},
                               .cache = Cache::in_memory(),
                               .compiler = Compiler::automatic};
  const auto value = [&](CacheUse expected) {
    const Module module = gpu().load(source, options);
    const CompileReport& report = module.report().compilation.value();
    EXPECT_EQ(report.cache, expected);
    EXPECT_EQ(report.diagnostics.at(0).message,
              "compiled with " + to_string(nvcc_info()) + ", since NVRTC has no <time.h>");
    const auto x = gpu().zeros<int>(1);
    module.function("fill").launch({}, x);
    return x.download()[0];
  };
  EXPECT_EQ(value(CacheUse::miss), 1);
  EXPECT_EQ(value(CacheUse::hit), 1);
  folder.write("far/value.h", "#define VALUE 2\n");
  EXPECT_EQ(value(CacheUse::miss), 2);
  folder.write("near/value.h", "#define VALUE 3\n");
  EXPECT_EQ(value(CacheUse::miss), 3);
  EXPECT_THAT(message_of([&] { return compile(source); }), HasSubstr("nvcc has all"));
}

TEST_F(Nvcc, TakesWhatNvrtcTakesAndNoShellSeesTheUsersText) {
  const ScratchFolder folder;
  const std::string odd = "a \"$(false)\" `b`, c\\d";
  folder.write(odd + "/disk.h", "#define FROM_DISK 4\n");
  const Source source{odd + ".cu",
                      R"(#include <disk.h>
    #include "sub/memory.h"
    static_assert(sizeof(TEXT) == sizeof("$HOME `x`, y"));
    template <int N> __global__ void k(float* x) { *x = N + FROM_DISK + FROM_MEMORY; })",
                      {{"sub/memory.h", "#define FROM_MEMORY 5\n"}}};
  const auto [image, report] = compile(source, {.output = ImageKind::cubin,
                                                .arch = 90,
                                                .defines = {{"TEXT", "\"$HOME `x`, y\""}},
                                                .include_dirs = {folder / odd},
                                                .names = {"k<2 * 8>"},
                                                .compiler = Compiler::nvcc});
  EXPECT_EQ(image.kernel("k<2 * 8>").demangled, "void k<16>(float*)");
  EXPECT_EQ(image.kernel("k").parameters.at(0).type, "u64");
  EXPECT_THAT(image.variables(), IsEmpty());
  EXPECT_GT(report.kernels.at(0).registers, 0U);
  EXPECT_THAT(report.headers, testing::Contains(folder / odd / "disk.h"));
}

TEST_F(Nvcc, TakesCodeForItsDefaultLanguageAndForCxx20) {
  for (const char* text : {"__device__ T lerp(T a, T, T) { return a; }\n__global__ void k(T* x) { "
                           "*x = lerp(*x, *x, *x); }",
                           "template <class U> concept Any = true;\n__global__ void k(T*) { "
                           "static_assert(Any<T>); }"}) {
    const Image image =
        compile({.text = text}, {.defines = {{"T", "float"}}, .compiler = Compiler::nvcc}).image;
    EXPECT_EQ(image.kernel("k").demangled, "k(float*)");
  }
}

TEST_F(Nvcc, NeitherTheEnvironmentNorAnOptionsFileLeavesStaleCode) {
  const ScratchFolder folder;
  const ScopedVariable search_path("CPATH",
                                   (folder / "near").string() + ":" + (folder / "far").string());
  const auto value = [cache = Cache::in_memory()](const std::vector<std::string>& flags) {
    const Source source{.text = "#include <value.h>\n__device__ int value = VALUE;"};
    return std::string(
        compile(source, {.cache = cache, .compiler = Compiler::nvcc, .nvcc_flags = flags})
            .image.content());
  };
  for (const std::string place : {"far", "near"}) {
    folder.write(place + "/value.h",
                 "#ifndef VALUE\n#define VALUE " + std::to_string(place.size()) + "\n#endif");
    EXPECT_THAT(value({}), HasSubstr("value = " + std::to_string(place.size())));
  }
  for (const std::string digit : {"5", "6"}) {
    EXPECT_THAT(value({"--options-file=" + folder.write("options", "-DVALUE=" + digit).string()}),
                HasSubstr("value = " + digit));
  }
  EXPECT_EQ(thrown_by([&] { return value({"--bogus"}); }).kind(), ErrorKind::usage);
}

TEST_F(Nvcc, WhereBothFailTheErrorsAreThoseOfTheCode) {
  const auto first_error = [](const std::string& text) {
    const auto error = thrown_by<CompileError>([&] {
      return compile({"k.cu", text}, {.compiler = Compiler::automatic});
    });
    const Diagnostic& first = error.diagnostics().at(0);
    return support::format("{} {}:{} {}", error.report().compiler.substr(0, 4), first.file,
                           first.line, first.message);
  };
  EXPECT_EQ(first_error("__global__ void k() { typo(); }"),
            "NVRT k.cu:1 identifier \"typo\" is undefined");
  EXPECT_EQ(first_error("int main() {}\n__global__ void k() { typo(); }"),
            "nvcc k.cu:2 identifier \"typo\" is undefined");
  EXPECT_EQ(first_error("#include <vector>\n#include \"absent.h\"\n"),
            "nvcc k.cu:2 absent.h: No such file or directory");
}

TEST_F(Nvcc, MakesEveryKindOfRelocatableCodeForTheLinker) {
  for (const ImageKind kind : {ImageKind::ptx, ImageKind::cubin, ImageKind::lto_ir}) {
    if (kind == ImageKind::lto_ir && nvcc_info().version < Version{13, 0}) continue;
    const auto unit = [&](const std::string& text) {
      return compile({"k.cu", text},
                     {.output = kind, .arch = 86, .relocatable = true, .compiler = Compiler::nvcc})
          .image;
    };
    const std::array units{unit("__device__ int f(); __global__ void k(int* x) { *x = f(); }"),
                           unit("__device__ int f() { return 7; }")};
    EXPECT_EQ(units[0].kind(), kind);
    const Image linked = link(units, {.arch = 86}).image;
    EXPECT_EQ(linked.kernel("k").parameters.size(), 1);
    EXPECT_THAT(linked.undefined(), IsEmpty());
  }
}

TEST_F(Nvcc, AFailedCompileLeavesNoTemporaryFile) {
  const ScratchFolder folder;
  const ScopedVariable temporary("TMPDIR", folder.path());
  EXPECT_THROW(compile({"k.cu", "__global__ void k() { typo(); }"}, {.compiler = Compiler::nvcc}),
               CompileError);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace ptxrt::test
