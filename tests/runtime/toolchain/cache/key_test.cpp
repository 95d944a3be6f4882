// Which changes to a compile's inputs cause a cache miss, and which do not.
#include <fstream>

#include "common/devices.hpp"
#include "common/toolkit.hpp"

namespace ptxrt::test {
namespace {

namespace fs = std::filesystem;

class CacheKey : public testing::Test {
 protected:
  /// Compiles as a new process would, with nothing in the memory cache.
  Compilation build() {
    options.cache = Cache({folder / "cache"});
    return compile(source, options);
  }

  /// The next compile is a miss that sees `value`, and the one after it a hit.
  void expect_new(int value) {
    const Compilation first = build();
    EXPECT_EQ(first.report.cache, CacheUse::miss);
    EXPECT_THAT(std::string(first.image.content()),
                HasSubstr("value = " + std::to_string(value) + ";"));
    const Compilation second = build();
    EXPECT_EQ(second.report.cache, CacheUse::hit);
    EXPECT_EQ(second.image.content(), first.image.content());
  }

  void start_with(const std::string& includes) {
    source = {.name = folder / "src/k.cu", .text = includes + "\n__device__ int value = VALUE;"};
    options.include_dirs = {folder / "first", folder / "second"};
  }

  ScratchFolder folder;
  Source source{.text = "template <int N> __global__ void k(int* p) { int unused; *p = N; }"};
  CompileOptions options;
};

TEST_F(CacheKey, AHitHasTheFirstReportAndTheSameCode) {
  options = {.output = ImageKind::cubin, .names = {"k<3>"}};
  const Compilation first = build();
  const Compilation second = build();
  EXPECT_EQ(second.report.cache, CacheUse::hit);
  EXPECT_EQ(second.image.content(), first.image.content());
  EXPECT_EQ(second.image.kernel("k<3>"), first.image.kernel("k<3>"));
  EXPECT_EQ(second.report.compile_ms, first.report.compile_ms);
  EXPECT_EQ(second.report.log, first.report.log);
  EXPECT_EQ(second.report.kernels, first.report.kernels);
  EXPECT_EQ(second.report.diagnostics, first.report.diagnostics);
  EXPECT_THAT(second.report.diagnostics.at(0).message, HasSubstr("unused"));
  EXPECT_GT(second.report.kernels.at(0).registers, 0);
}

TEST_F(CacheKey, CoversTheSourceAndEveryOption) {
  const std::vector<std::function<void()>> changes{[] {},
                                                   [&] { source.text += " "; },
                                                   [&] { source.name = "other.cu"; },
                                                   [&] { source.headers["h"] = "1"; },
                                                   [&] { source.headers["h"] = "2"; },
                                                   [&] { options.arch = 86; },
                                                   [&] { options.defines["A"] = "1"; },
                                                   [&] { options.defines["A"] = "2"; },
                                                   [&] { options.include_dirs = {"x"}; },
                                                   [&] { options.names = {"k<1>"}; },
                                                   [&] { options.flags = {"--use_fast_math"}; },
                                                   [&] { options.relocatable = true; },
                                                   [&] { options.line_info = true; },
                                                   [&] { options.debug_info = true; },
                                                   [&] { options.output = ImageKind::cubin; }};
  for (std::size_t i = 0; i < changes.size(); ++i) {
    changes[i]();
    EXPECT_EQ(build().report.cache, CacheUse::miss) << "change " << i;
    EXPECT_EQ(build().report.cache, CacheUse::hit) << "change " << i;
  }
}

TEST_F(CacheKey, AnEditToANestedHeaderIsAMissWhateverItsSizeAndDate) {
  folder.write("second/outer.cuh", "#include \"deep/inner.cuh\"\n");
  const auto inner = folder.write("second/deep/inner.cuh", "#define VALUE 1\n");
  start_with("#include <outer.cuh>");
  expect_new(1);

  const auto date = fs::last_write_time(inner);
  std::ofstream(inner) << "#define VALUE 2\n";
  fs::last_write_time(inner, date);
  expect_new(2);

  folder.write("second/deep/inner.cuh", "#define VALUE 2\n");
  EXPECT_EQ(build().report.cache, CacheUse::hit) << "only the content counts";
  fs::remove(inner);
  EXPECT_THAT(message_of([&] { return build(); }), HasSubstr("cannot open source file"));
}

TEST_F(CacheKey, AnEditIsSeenByTheCacheInMemoryToo) {
  start_with("#include <h.cuh>");
  options.cache = Cache::in_memory();
  for (const char* text : {"#define VALUE 1\n", "#define VALUE 2\n"}) {
    folder.write("first/h.cuh", text);
    EXPECT_EQ(compile(source, options).report.cache, CacheUse::miss);
    EXPECT_EQ(compile(source, options).report.cache, CacheUse::hit);
  }
}

TEST_F(CacheKey, ANewHeaderThatShadowsAnOldOneIsAMiss) {
  const std::string long_enough_to_trace = std::string(10000, '\n') + "#define VALUE ";
  for (const std::string include :
       {"#include \"lib/h.cuh\"", "#define H \"lib/h.cuh\"\n#include H"}) {
    if (include.starts_with("#define") && nvrtc_info().version.major < 13) continue;
    start_with(include);
    int value = 0;
    for (const std::string place : {"second", "first", "src"}) {
      folder.write(place + "/lib/h.cuh", long_enough_to_trace + std::to_string(++value));
      expect_new(value);
      folder.write(place + "/unrelated.cuh", "");
      EXPECT_EQ(build().report.cache, CacheUse::hit);
    }
    for (const char* place : {"second", "first", "src"}) fs::remove_all(folder / place);
  }
}

TEST_F(CacheKey, ANewHeaderThatShadowsABuiltInOneOrMatchesHasIncludeIsAMiss) {
  start_with(
      "#include <stdio.h>\n#if __has_include(<extra.cuh>)\n#define VALUE 3\n#endif\n"
      "#ifndef VALUE\n#define VALUE 1\n#endif");
  expect_new(1);
  folder.write("second/extra.cuh", "");
  expect_new(3);
  fs::remove(folder / "second/extra.cuh");
  expect_new(1);
  folder.write("first/stdio.h", "#define VALUE 2\n");
  expect_new(2);
}

TEST_F(CacheKey, AnEditIsSeenHoweverTheHeaderIsIncluded) {
  folder.write("first/next.cuh", "#include_next <next.cuh>\n");
  folder.write("second/next.cuh", "#include <h.cuh>\n");
  folder.write("first/outer.cuh", std::string(10000, '\n') + "#include <h.cuh>\n");
  const std::vector<std::pair<std::string, std::vector<std::string>>> ways{
      {"/* a */ # /* b */ include /* c */ <h.cuh>", {}},
      {"%:include <h.cuh>", {}},
      {"#inc\\\nlude \\\n<h.cuh>", {}},
      {"#include <next.cuh>", {}},
      {"#include H", {"-DH=<outer.cuh>"}},
      {"#define TEXT(x) #x\n#include TEXT(h.cuh)", {}},
      {"", {"--pre-include=h.cuh"}},
      {"", {"-include", "h.cuh"}}};
  for (const auto& [include, flags] : ways) {
    SCOPED_TRACE(include + testing::PrintToString(flags));
    start_with(include + "\n#ifndef VALUE\n#define VALUE 1\n#endif");
    options.flags = flags;
    // No trace shows an empty header.
    const auto header = folder.write("first/h.cuh", "");
    EXPECT_THAT(build().report.headers, testing::Contains(header));
    folder.write("first/h.cuh", "#define VALUE 2\n");
    EXPECT_THAT(std::string(build().image.content()), HasSubstr("value = 2;"));
  }
}

TEST_F(CacheKey, TheToolkitsHeadersCountToo) {
  start_with("#include <cuda/std/climits>\n#ifndef VALUE\n#define VALUE 1\n#endif");
  expect_new(1);
  const auto is_named = [](const fs::path& header) { return header.filename() == "climits"; };
  EXPECT_THAT(build().report.headers, testing::Contains(testing::Truly(is_named)));
  folder.write("first/cuda/std/climits", "#define VALUE 2\n");
  expect_new(2);
}

TEST_F(CacheKey, APrecompiledHeaderNeverHidesAnEdit) {
  const std::string file = folder / "k.pch";
  const std::vector<std::vector<std::string>> requests{
      {"-pch"}, {"--pch "}, {"-create-pch=" + file}, {"--use-pch", file}};
  start_with("#include <h.cuh>");
  int value = 0;
  for (const auto& flags : requests) {
    options.flags = flags;
    for (int edit = 0; edit < 2; ++edit) {
      folder.write("first/h.cuh", "#define VALUE " + std::to_string(++value) + "\n");
      expect_new(value);
    }
    EXPECT_THAT(build().report.diagnostics.back().message, HasSubstr("without precompiled"));
  }
  options.flags = {"-pch"};
  for (int edit = 0; edit < 2; ++edit) {
    source.headers["h.cuh"] = "#define VALUE " + std::to_string(++value) + "\n";
    expect_new(value);
  }
}

TEST_F(CacheKey, TheToolkitsHeadersAreStillPrecompiled) {
  if (nvrtc_info().version < Version{12, 8}) GTEST_SKIP() << "-pch came in CUDA 12.8";
  options.flags = {"-pch"};
  const auto build_with = [&](const std::string& value) {
    start_with("#include <vector_types.h>\nconstexpr int VALUE = " + value + ";");
    return build();
  };
  build_with("1");
  const Compilation second = build_with("2");
  EXPECT_THAT(second.report.log, HasSubstr("using precompiled header"));
  EXPECT_THAT(std::string(second.image.content()), HasSubstr("value = 2;"));
  EXPECT_EQ(build().report.cache, CacheUse::hit);
  folder.write("first/vector_types.h", "#define VALUE_FROM_MINE 3\n");
  EXPECT_THAT(std::string(build_with("VALUE_FROM_MINE").image.content()), HasSubstr("value = 3;"));
}

TEST_F(CacheKey, RelativePathsFollowTheWorkingFolder) {
  const auto before = fs::current_path();
  source.text = "#include \"h.cuh\"\n__device__ int value = VALUE;";
  for (const int value : {1, 2}) {
    const auto name = std::to_string(value);
    fs::current_path(folder.write(name + "/h.cuh", "#define VALUE " + name).parent_path());
    expect_new(value);
  }
  fs::current_path(folder.write("copy/h.cuh", "#define VALUE 2").parent_path());
  const CompileReport moved = build().report;
  fs::current_path(before);
  EXPECT_EQ(moved.cache, CacheUse::hit);
  EXPECT_THAT(moved.headers, ElementsAre(folder / "copy/h.cuh"));
}

TEST_F(CacheKey, FailuresAndSourcesThatUseTheTimeMacrosAreNotKept) {
  source.text = "__device__ char built[] = __TIME__;";
  build();
  EXPECT_EQ(build().report.cache, CacheUse::miss);
  source.text = "nonsense";
  thrown_by<CompileError>([&] { return build(); });
  EXPECT_EQ(options.cache->stats().entries, 0);
}

TEST_F(CacheKey, AssembledAndLinkedCodeIsKeptByItsInputsAndOptions) {
  const auto use = [&](const Image& input, const LoadOptions& jit) {
    const auto assembled = assemble(input, {.jit = jit, .cache = Cache({folder.path()})});
    const auto linked = link(std::array{input}, {.jit = jit, .cache = Cache({folder.path()})});
    EXPECT_EQ(assembled.report.cache, linked.report.cache);
    EXPECT_EQ(linked.report.kernels.at(0).name, "hungry");
    return linked.report.cache;
  };
  const Image ptx = compile({.text = register_hungry}).image;
  EXPECT_EQ(use(ptx, {}), CacheUse::miss);
  EXPECT_EQ(use(ptx, {}), CacheUse::hit);
  EXPECT_EQ(use(ptx, {.force_compile = true}), CacheUse::miss);
  EXPECT_EQ(use(ptx, {.max_registers = 32}), CacheUse::miss);
  EXPECT_EQ(use(Image::from_string(std::string(ptx.content()) + "\n", ptx.name()), {}),
            CacheUse::miss);
}

using CacheOnGpu = OnGpu;

// Relocatable code ignores setmaxnreg, and would spill here.
TEST_F(CacheOnGpu, AHitRunsTheSameMachineCode) {
  if (!gpu().device().has(Feature::wgmma)) GTEST_SKIP() << "needs setmaxnreg";
  const Source source{.text = R"(
    extern "C" __global__ void __launch_bounds__(384, 1) k(volatile float* p) {
      if (threadIdx.x < 128) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
      } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        float kept[200];
        for (int i = 0; i < 200; ++i) kept[i] = p[i];
        for (int i = 0; i < 200; ++i) p[i] = kept[199 - i];
      }
    })"};
  const ScratchFolder folder;
  const auto fresh = [&] { return Context(gpu().device(), {Cache({folder.path()})}); };
  // The comment keeps earlier runs of the test out of the driver's cache.
  const auto text = std::string(compile(source, {.arch = "sm_90a"}).image.content()) + "//" +
                    folder.path().string();
  for (const bool from_ptx : {true, false}) {
    const auto load = [&] {
      return from_ptx ? fresh().load(Image::from_string(text)) : fresh().load(source);
    };
    const Module first = load();
    const Module second = load();
    EXPECT_EQ(first.report().cache, CacheUse::miss);
    EXPECT_EQ(second.report().cache, CacheUse::hit);
    EXPECT_EQ(second.report().info_log, first.report().info_log);
    EXPECT_EQ(second.report().jit_ms, first.report().jit_ms);
    EXPECT_EQ(second.report().kernels, first.report().kernels);
    EXPECT_EQ(second.function("k").resources().stack_bytes, 0);
  }
  const Module linked = gpu().load(link(std::array{Image::from_string(text)}).image);
  EXPECT_GT(linked.function("k").resources().stack_bytes, 0) << "relocatable code does spill";
}

}  // namespace
}  // namespace ptxrt::test
