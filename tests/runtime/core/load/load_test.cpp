#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

using namespace std::string_literals;

using Load = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Load);

constexpr const char* stores_seven = R"(.visible .entry k(.param .u64 out) {
  .reg .u64 %out;
  ld.param.u64 %out, [out];
  st.u32 [%out], 7;
})";

TEST_P(Load, PtxLoadsAsPeopleSaveIt) {
  std::string text = "\xEF\xBB\xBF// \xC2\xA9 caf\xC3\xA9\n" + ptx_file(stores_seven) + "\0\0"s;
  for (auto at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 2))
    text.insert(at, "\r");
  const auto out = gpu().zeros<int>(1);
  gpu().load(Image::from_string(text)).function("k").launch({}, out);
  EXPECT_THAT(out.download(), ElementsAre(7));
}

TEST_P(Load, EveryOptionIsAccepted) {
  for (const LoadOptions& options : std::vector<LoadOptions>{
           {.threads_per_block = 256, .max_registers = 32},
           {.optimization_level = 1, .load_cache = LoadCache::l2_only, .line_info = true},
           {.target = gpu().device().arch()},
           {.debug_info = true, .force_compile = true}}) {
    const auto out = gpu().zeros<int>(1);
    load_ptx(stores_seven, options).function("k").launch({}, out);
    EXPECT_THAT(out.download(), ElementsAre(7));
  }
}

TEST_P(Load, MaxThreadsCapsTheBlock) {
  if (gpu().device().properties().driver < Version{12, 4}) GTEST_SKIP() << "needs CUDA 12.4";
  const auto kernel =
      load_ptx(stores_seven, {.max_threads_per_block = 128, .min_blocks_per_sm = 2}).function("k");
  EXPECT_EQ(kernel.max_threads_per_block(), 128);

  const Module compiled =
      gpu().load(Source{.text = "__global__ void k() {}"}, {}, {.max_threads_per_block = 64});
  EXPECT_EQ(compiled.function("k").max_threads_per_block(), 64);
  EXPECT_TRUE(compiled.report().compilation);
  EXPECT_THAT(message_of([&] { kernel.launch({.block = 256}, nullptr); }),
              HasSubstr("at most 128"));
}

TEST_P(Load, OptionsThatTheDriverWouldIgnoreAreRefused) {
  const auto refusal = [&](const LoadOptions& options) {
    return message_of([&] { return load_ptx(stores_seven, options); });
  };
  EXPECT_THAT(refusal({.threads_per_block = 2048}), HasSubstr("from 1 to 1024"));
  EXPECT_THAT(refusal({.optimization_level = 9}), HasSubstr("from 0 to 4"));
  EXPECT_THAT(refusal({.min_blocks_per_sm = 2}), HasSubstr("needs max_threads_per_block"));
  EXPECT_THAT(refusal({.threads_per_block = 512, .max_threads_per_block = 64}),
              HasSubstr("no effect"));
  EXPECT_THAT(refusal({.max_threads_per_block = 64, .max_registers = 64}), HasSubstr("no effect"));
  EXPECT_THAT(refusal({.threads_per_block = 64, .target = 80}), HasSubstr("cannot be combined"));
  EXPECT_THAT(refusal({.target = 50}), HasSubstr("target is sm_50"));
  EXPECT_THAT(refusal({.optimization_level = 3, .debug_info = true}),
              HasSubstr("needs optimization_level 0"));
}

TEST(LoadOptions, AreSetFromText) {
  LoadOptions options;
  for (const char* text : {"max-registers=64", "target=sm_90a", "load_cache=l2_only", "line_info",
                           "force_compile=0"}) {
    options.set(text);
  }
  EXPECT_EQ(options, (LoadOptions{.max_registers = 64,
                                  .target = "sm_90a",
                                  .load_cache = LoadCache::l2_only,
                                  .line_info = true}));
  EXPECT_THAT(message_of([&] { options.set("max_registers=many"); }), HasSubstr("is 'many'"));
  EXPECT_THAT(message_of([&] { options.set("speed=11"); }),
              HasSubstr("there are threads_per_block,"));
}

TEST_P(Load, AFailureCarriesTheReportAndTheOffendingLine) {
  const auto error =
      thrown_by<LoadError>([&] { return load_ptx(".entry k() {\n  frobnicate.b32;\n}"); });
  EXPECT_EQ(driver_error_name(error.code()), "CUDA_ERROR_INVALID_PTX");
  EXPECT_THAT(error.report().error_log, HasSubstr("line 5"));
  EXPECT_THAT(error.what(),
              AllOf(HasSubstr("test.ptx:5: error:"), HasSubstr("5 |   frobnicate.b32;")));
}

TEST_P(Load, VersionTargetAndUndefinedSymbolsAreExplained) {
  const auto failure = [&](const std::string& text) {
    return thrown_by<LoadError>([&] { return gpu().load(Image::from_string(text)); });
  };
  const auto too_new = failure(".version 9.9\n.target sm_70\n.address_size 64\n");
  EXPECT_EQ(too_new.code(), 222);
  EXPECT_THAT(too_new.report().error_log, HasSubstr("9.9"));
  EXPECT_THAT(too_new.what(), HasSubstr("the file is PTX 9.9, but a driver for CUDA"));
  const std::string elsewhere = gpu().device().arch() == Arch(90) ? "sm_100" : "sm_90a";
  EXPECT_THAT(failure(".version 8.6\n.target " + elsewhere + "\n.address_size 64\n").what(),
              HasSubstr("but the GPU is"));
  EXPECT_THAT(failure(ptx_file(".extern .func g();\n.entry k() { call g; }")).what(),
              HasSubstr("'g' is used but not defined"));
}

TEST_P(Load, FunctionsAreFoundByAnyFormOfTheirName) {
  const Module module = load_cuda("namespace ns { __global__ void scale(float*, int) {} }");
  for (const char* name : {"scale", "ns::scale", "ns::scale(float*, int)", "_ZN2ns5scaleEPfi"}) {
    EXPECT_EQ(module.function(name).native(), module.function("scale").native());
  }
  EXPECT_THAT(thrown_by<NameError>([&] { return module.function("scael"); }).candidates(),
              ElementsAre("ns::scale(float*, int)"));
}

TEST_P(Load, GlobalsAndConstantsAreViews) {
  const Module module = load_cuda(R"(
    namespace ns { __constant__ float weights[2] = {1.5f, -2}; }
    __device__ float total;
    __device__ float* where = &total;
    __global__ void k(int i) { *where += ns::weights[i]; })");
  const auto weights = module.global<float>("ns::weights");
  EXPECT_THAT(weights.download(), ElementsAre(1.5, -2));
  weights.subview(1).upload(std::array{10.0F});
  module.function("k").launch({}, 0);
  module.function("k").launch({}, 1);
  EXPECT_THAT(module.global<float>("total").download(), ElementsAre(11.5));
  EXPECT_THAT(message_of([&] { return module.global<double>("total"); }), HasSubstr("has 4 bytes"));
  EXPECT_EQ(thrown_by<NameError>([&] { return module.global<float>("totl"); }).candidates().at(0),
            "total");
}

using LoadOnEmulator = OnEmulator;

TEST_F(LoadOnEmulator, AReasonInTheLogIsGivenOnceAndWithItsHint) {
  const auto error =
      thrown_by<LoadError>([&] { return load_ptx(".extern .func g();\n.entry k() { call g; }"); });
  EXPECT_THAT(error.report().error_log, HasSubstr("line 5; error   : 'g' is used but not defined"));
  ASSERT_EQ(error.diagnostics().size(), 1);
  EXPECT_THAT(error.diagnostics()[0].hint, HasSubstr("link the file"));
}

TEST_F(LoadOnEmulator, TheReportIsMarkedAndInventsNothing) {
  const LoadReport report = load_ptx(stores_seven).report();
  EXPECT_TRUE(report.emulated);
  EXPECT_EQ(report.info_log, "");
  EXPECT_EQ(report.kernels.at(0).registers, std::nullopt);
  EXPECT_THAT(testing::PrintToString(report), HasSubstr("emulated sm_80"));
}

using LoadOnGpu = OnGpu;

TEST_F(LoadOnGpu, AForcedCompileAlwaysHasTimeLogAndRegisters) {
  for (int round = 0; round < 2; ++round) {
    const LoadReport report = load_ptx(stores_seven, {.force_compile = true}).report();
    EXPECT_EQ(report.cache, CacheUse::miss);
    EXPECT_GT(report.jit_ms, 0);
    EXPECT_GT(report.wall_ms, report.jit_ms);
    EXPECT_THAT(
        report.info_log,
        HasSubstr("Used " + std::to_string(report.kernels.at(0).registers.value()) + " registers"));
    EXPECT_THAT(report.diagnostics, IsEmpty());
  }
}

TEST_F(LoadOnGpu, ASecondLoadIsServedByTheDriversCache) {
  static_cast<void>(load_ptx(stores_seven));
  const LoadReport report = load_ptx(stores_seven).report();
  EXPECT_EQ(report.cache, CacheUse::hit);
  EXPECT_GT(report.kernels.at(0).registers, 0);
}

TEST_F(LoadOnGpu, ALongLogIsComplete) {
  std::string body = ".entry k() {\n";
  for (int i = 0; i < 2000; ++i) body += "mov.u32 %undeclared_" + std::to_string(i) + ", 1;\n";
  const auto error = thrown_by<LoadError>([&] { return load_ptx(body + "}"); });
  EXPECT_GT(error.report().error_log.size(), 100000);
  EXPECT_THAT(error.report().error_log, HasSubstr("%undeclared_1999"));
}

}  // namespace
}  // namespace ptxrt::test
