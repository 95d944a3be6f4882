#include "common/devices.hpp"
#include "common/toolkit.hpp"
#include "support/shared_library.hpp"

namespace ptxrt::test {
namespace {

using enum OccupancyLimit;

Image hungry() { return compile({.text = register_hungry}).image; }

std::string text_of(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const auto& diagnostic : diagnostics) text += to_string(diagnostic) + "\n";
  return text;
}

TEST(Occupancy, NamesWhatLimitsIt) {
  const auto on_hopper = [](std::size_t registers, std::size_t threads, std::size_t shared) {
    const Occupancy found = occupancy({.registers = registers}, 90, threads, shared).value();
    return std::tuple(found.blocks_per_sm, found.fraction, found.limited_by.front());
  };
  EXPECT_EQ(on_hopper(64, 256, 0), std::tuple(4, 0.5, registers));
  EXPECT_EQ(on_hopper(16, 768, 0), std::tuple(2, 0.75, warps));
  EXPECT_EQ(on_hopper(16, 32, 0), std::tuple(32, 0.5, blocks));
  EXPECT_EQ(on_hopper(16, 128, 100000), std::tuple(2, 0.125, shared_memory));
  EXPECT_EQ(on_hopper(16, 128, ~std::size_t{0}), std::tuple(0, 0.0, shared_memory));
  EXPECT_EQ(on_hopper(128, 1024, 0), std::tuple(0, 0.0, registers));
  EXPECT_FALSE(occupancy({}, 90, 128));
}

using InspectOnGpu = OnGpu;

TEST_F(InspectOnGpu, OccupancyIsTheDriversOwn) {
  const support::SharedLibrary driver("libcuda.so.1");
  auto* drivers = driver.find<int(int*, CUfunc_st*, int, std::size_t)>(
      "cuOccupancyMaxActiveBlocksPerMultiprocessor");
  driver.find<int(CUctx_st*)>("cuCtxSetCurrent")(gpu().native());
  for (const auto& [cap, shared] :
       {std::pair(24U, 0UL), {40U, 20000UL}, {128U, 0UL}, {24U, 60000UL}}) {
    const Module module = gpu().load(hungry(), {.max_registers = cap});
    module.function("hungry").reserve_shared(shared);
    const auto table = inspect(module, shared).kernels.at(0).occupancy;
    EXPECT_EQ(table.size(), 32);
    for (const Occupancy& row : table) {
      int expected = -1;
      drivers(&expected, module.function("hungry").native(),
              static_cast<int>(row.threads_per_block), shared);
      EXPECT_EQ(row.blocks_per_sm, expected)
          << cap << " registers, " << row.threads_per_block << " threads";
    }
  }
  driver.find<int(CUctx_st*)>("cuCtxSetCurrent")(nullptr);
}

TEST(Inspect, GivesTheSameFiguresForSourcePtxAndCubin) {
  const Source source{.text =
                          "__global__ void __launch_bounds__(100) k(int* p) { __shared__ volatile "
                          "int s[50]; s[*p] = 1; *p = s[3]; }"};
  const Inspection from_source = inspect(source, {}, {.arch = 90});
  EXPECT_EQ(from_source.driver_needed, nvrtc_info().version);
  const KernelInspection& kernel = from_source.kernels.at(0);
  EXPECT_EQ(kernel.signature.demangled, "k(int*)");
  EXPECT_EQ(kernel.resources.shared_bytes, 200);
  EXPECT_FALSE(kernel.resources.estimate);
  EXPECT_EQ(kernel.occupancy.size(), 4);
  EXPECT_EQ(kernel.occupancy.back().threads_per_block, 100);

  const Inspection from_cubin =
      inspect(compile(source, {.output = ImageKind::cubin, .arch = 90}).image);
  EXPECT_EQ(from_cubin.kernels.at(0).resources.registers, kernel.resources.registers);
  EXPECT_EQ(from_cubin.driver_needed, (Version{nvrtc_info().version.major, 0}));
  EXPECT_EQ(inspect(from_source.image).kernels.at(0).resources.shared_bytes, 200);
}

TEST(Inspect, ListsSignaturesOfWhatWillNotAssemble) {
  const Inspection broken =
      inspect(Image::from_string(ptx_file(".entry k(.param .f32 x) { frob; }"), "k.ptx"));
  EXPECT_EQ(to_string(broken.kernels.at(0).signature), "k(f32)");
  EXPECT_EQ(broken.kernels.at(0).resources.registers, std::nullopt);
  EXPECT_THAT(text_of(broken.diagnostics),
              HasSubstr("k.ptx:4: error: Not a name of any known instruction"));

  const Inspection future =
      inspect(Image::from_string(".version 9.9\n.target sm_80\n.entry k() {}"));
  EXPECT_EQ(future.kernels.size(), 1);
  EXPECT_THAT(text_of(future.diagnostics), HasSubstr("there are no figures"));
}

TEST(Inspect, ThePageKeepsTextFromTheFileAsText) {
  const Image image =
      Image::from_string(ptx_file("// </div><script>alert(1)</script>\n.entry k() {}"), "<b>&.ptx");
  Inspection inspection = inspect(image, {.arch = 80});
  inspection.diagnostics.push_back(
      {.file = image.name(), .line = 4, .message = "<img src=x>", .hint = "\"><svg onload>"});
  const std::string page = to_html(inspection, Source{.name = "<u>.cu", .text = "<iframe>"});
  for (const char* markup :
       {"<script>alert", "<b>", "<img", "<svg onload", "<u>", "<iframe", "http:", "https:"}) {
    EXPECT_THAT(page, Not(HasSubstr(markup)));
  }
  EXPECT_THAT(page,
              AllOf(HasSubstr("&#60;script&#62;alert(1)"), HasSubstr("<title>1024 threads: 100%")));
}

TEST(Check, AnswersForAGpuAndADriver) {
  const Image image =
      Image::from_string(".version 8.0\n.target sm_90a\n.address_size 64\n.entry k() {}");
  EXPECT_TRUE(check(image).ok);
  EXPECT_TRUE(check(image, {.arch = 90, .driver = Version{12, 0}}).ok);
  EXPECT_FALSE(check(image, {.arch = 90, .driver = Version{11, 8}}).ok);
  EXPECT_FALSE(check(image, {.arch = 80}).ok);
  EXPECT_FALSE(check(image, {.arch = 100}).ok);
  EXPECT_FALSE(check(Image::from_string(ptx_file(".entry k() { frob; }"))).ok);

  const Image cubin = assemble(image).image;
  EXPECT_TRUE(check(cubin, {.arch = 90, .no_spills = true}).ok);
  EXPECT_FALSE(check(cubin, {.arch = 100}).ok);
  EXPECT_FALSE(check(cubin, {.driver = Version{nvrtc_info().version.major - 1, 9}}).ok);
}

TEST(Check, HoldsJitOptionsToTheGpuAndTheDriver) {
  const Image image = Image::from_string(ptx_file(".entry k() {}"));
  EXPECT_TRUE(check(image, {.arch = 90, .jit = {.target = 90}}).ok);
  EXPECT_FALSE(check(image, {.arch = 80, .jit = {.target = 90}}).ok);
  if (nvrtc_info().version < Version{12, 4}) GTEST_SKIP() << "the rest needs CUDA 12.4's ptxas";
  const LoadOptions capped{.max_threads_per_block = 256};
  EXPECT_TRUE(check(image, {.driver = Version{12, 4}, .jit = capped}).ok);
  EXPECT_FALSE(check(image, {.driver = Version{12, 2}, .jit = capped}).ok);
}

TEST(Check, MissesNoSymbolThatAnAliasOrTheDriverDefines) {
  const Image aliased = Image::from_string(
      ptx_file(".visible .func real() { ret; }\n.visible .func other();\n.alias other, real;\n"
               ".entry k() { call other; }"));
  EXPECT_TRUE(check(aliased).ok);
  EXPECT_EQ(Context(Device::emulator()).load(aliased).function("k").signature().name, "k");
  const Source prints{.text = "__global__ void k() { printf(\"a\"); }"};
  EXPECT_THAT(compile(prints, {.output = ImageKind::cubin, .arch = 80, .relocatable = true})
                  .image.undefined(),
              IsEmpty());
}

TEST(Inspect, KeepsItsResultsInTheCacheThatItIsGiven) {
  const Cache cache = Cache::in_memory();
  const auto misses_elsewhere = default_cache().stats().misses;
  EXPECT_TRUE(check(Source{.text = "__global__ void kept_apart() {}"}, {.cache = cache}).ok);
  EXPECT_GE(cache.stats().misses, 2);
  EXPECT_EQ(default_cache().stats().misses, misses_elsewhere);
}

TEST(Check, HoldsKernelsToTheirBudgets) {
  if (!has_ptxas()) GTEST_SKIP() << "needs ptxas";
  const auto reasons = [](const CheckOptions& options) {
    const CheckResult result = check(hungry(), options);
    EXPECT_EQ(result.ok, result.inspection.diagnostics.empty());
    return text_of(result.inspection.diagnostics);
  };
  EXPECT_EQ(reasons({.max_registers = 200, .no_spills = true}), "");
  EXPECT_EQ(reasons({.max_registers = 64, .jit = {.max_registers = 64}}), "");
  EXPECT_THAT(reasons({.max_registers = 63, .jit = {.max_registers = 64}}),
              HasSubstr("hungry uses 64 registers, but the budget is 63"));
  EXPECT_THAT(reasons({.no_spills = true, .jit = {.max_registers = 64}}),
              HasSubstr("but the budget allows none"));
}

TEST(Check, NeverSaysYesToWhatItCouldNotJudge) {
  const auto kind = [](const Image& image, const CheckOptions& options) {
    return thrown_by([&] { return check(image, options); }).kind();
  };
  EXPECT_EQ(kind(Image::from_string(".version 9.9\n.target sm_80\n"), {}), ErrorKind::no_compiler);
  EXPECT_EQ(kind(Image::from_string(ptx_file("")), {.arch = 990}), ErrorKind::no_compiler);
  if (marks_spills()) return;
  const Image spills = assemble(hungry(), {.jit = {.max_registers = 32}}).image;
  EXPECT_EQ(kind(spills, {.no_spills = true}), ErrorKind::unsupported);
}

TEST(Inspect, ThePageIsUtf8WhateverTheFileHolds) {
  const Source source{
      "caf\xE9.cu",
      "__global__ void k() {} // \xC3\xA9 \xF0\x9F\x99\x82 \xC0\xAF \xED\xA0\x80 \x1B \xE2\x82"};
  const std::string page = to_html(inspect(source), source);
  EXPECT_THAT(page, HasSubstr("<title>caf\\xE9.cu</title>"));
  EXPECT_THAT(
      page, HasSubstr("// \xC3\xA9 \xF0\x9F\x99\x82 \\xC0\\xAF \\xED\\xA0\\x80 \\x1B \\xE2\\x82<"));
  EXPECT_THAT(page, Not(HasSubstr("\xE9")));
}

TEST(Check, RefusesASourceWithNoCode) {
  EXPECT_THAT(message_of([] {
                return check(Source{"e.cu", " \n"});
              }),
              HasSubstr("e.cu: the file is empty"));
  EXPECT_THAT(message_of([] {
                return check(Source{"e.cu", "// one\n/* two */ // three"});
              }),
              HasSubstr("only comments"));
  const CheckResult helpers = check(Source{"h.cu", "/**/ __device__ int one() { return 1; }"});
  EXPECT_TRUE(helpers.ok);
  EXPECT_THAT(text_of(helpers.inspection.diagnostics), HasSubstr("no kernel was compiled"));
}

TEST(Check, ReadsALongLogInLinearTime) {
  // Quadratic work on this many lines would outlast the test's time limit.
  constexpr std::size_t count = 150'000;
  std::string body = ".entry k() {\n";
  for (std::size_t i = 0; i < count; ++i) body += "frob;\n";
  const std::string name = std::string(400, 'n') + ".ptx";
  const CheckResult result = check(Image::from_string(ptx_file(body + "}"), name));
  EXPECT_FALSE(result.ok);
  const Diagnostic& first = result.inspection.diagnostics.at(0);
  EXPECT_EQ(std::tie(first.file, first.line, first.count), std::tuple(name, 5, count));
}

TEST(LoadReport, PrintsManyDiagnosticsInLinearTime) {
  LoadReport report;
  for (int i = 0; i < 150'000; ++i)
    report.info_log += "ptxas warning : " + std::string(100, 'a') + std::to_string(i) + "\n";
  report.diagnostics = parse_compiler_log(report.info_log, "").diagnostics;
  report.diagnostics.push_back({.message = "our own"});
  const std::string text = testing::PrintToString(report);
  EXPECT_EQ(std::ranges::count(text, '\n'), 150'001);
  EXPECT_TRUE(text.ends_with("error: our own"));
}

}  // namespace
}  // namespace ptxrt::test
