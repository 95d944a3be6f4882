#include "common/devices.hpp"
#include "common/toolkit.hpp"
#include "runtime/fake_driver.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

Image caller(CompileOptions options = {}) {
  options.relocatable = true;
  return compile({.name = "caller.cu", .text = R"(
    extern __device__ float twice(float);
    extern "C" __global__ void k(float x, float* out) { *out = twice(x); })"},
                 options)
      .image;
}

Image callee(CompileOptions options = {}) {
  options.relocatable = true;
  return compile({.name = "callee.cu", .text = "__device__ float twice(float x) { return 2 * x; }"},
                 options)
      .image;
}

std::vector<std::vector<Image>> mixed_inputs(Arch arch) {
  return {{caller(), callee()},
          {caller(), callee({.output = ImageKind::cubin, .arch = arch})},
          {caller({.output = ImageKind::lto_ir, .arch = arch}),
           callee({.output = ImageKind::lto_ir, .arch = arch})}};
}

TEST(Link, JoinsPtxCubinsAndLtoIr) {
  for (const auto& inputs : mixed_inputs(86)) {
    const auto [image, report] = link(inputs, {.arch = 86});
    EXPECT_EQ(image.target(), Arch(86));
    EXPECT_EQ(image.kernel("k").parameters.size(), 2);
    EXPECT_THAT(image.undefined(), IsEmpty());
    EXPECT_TRUE(report.relocatable);
    EXPECT_GT(report.kernels.at(0).registers, 0);
    EXPECT_THAT(report.diagnostics, IsEmpty());
  }
}

using LinkOnGpu = OnGpu;

TEST_F(LinkOnGpu, TheResultRuns) {
  for (const auto& inputs : mixed_inputs(gpu().device().arch())) {
    const auto out = gpu().zeros<float>(1);
    gpu()
        .load(link(inputs, {.arch = gpu().device().arch()}).image)
        .function("k")
        .launch({}, 4.0F, out);
    EXPECT_THAT(out.download(), ElementsAre(8));
  }
}

TEST(Link, KeepsSignaturesAndTakesTheNewestTarget) {
  const Image image = link(std::array{caller({.arch = 86}), callee({.arch = 80})}).image;
  EXPECT_EQ(image.target(), Arch(86));
  EXPECT_EQ(image.kernel("k").parameters.at(0).kind, ParameterKind::floating);
}

TEST(Link, SaysWhatIsMissingAndWhichInputIsBroken) {
  EXPECT_THAT(caller().undefined(), ElementsAre("_Z5twicef"));
  EXPECT_THAT(thrown_by<CompileError>([] { return link(std::array{caller()}); }).what(),
              AllOf(HasSubstr("Undefined reference to '_Z5twicef'"), HasSubstr("hint: link with")));
  const Image broken = Image::from_string(ptx_file(".entry b() {\n  nonsense;\n}"), "broken.ptx");
  EXPECT_THAT(message_of([&] {
                return link(std::array{callee(), broken});
              }),
              AllOf(HasSubstr("broken.ptx:5: error"), HasSubstr("5 |   nonsense;")));
  const Image finished = compile({}, {.output = ImageKind::cubin}).image;
  EXPECT_THAT(message_of([&] { return link(std::array{finished}); }), HasSubstr("already linked"));
  EXPECT_THAT(message_of([] { return link(std::array{callee()}, {.flags = {"-bogus"}}); }),
              HasSubstr("-bogus"));
  EXPECT_THAT(message_of([] {
                return Context(Device::emulator()).load(callee({.output = ImageKind::lto_ir}));
              }),
              HasSubstr("link it first"));
}

TEST(Link, MergesCommonVariables) {
  const auto unit = [](const std::string& kernel) {
    return Image::from_string(ptx_file(".common .global .u32 g;\n.visible .entry " + kernel +
                                       "() { st.global.u32 [g], 1; }"),
                              kernel + ".ptx");
  };
  EXPECT_EQ(link(std::array{unit("one"), unit("two")}).image.kernels().size(), 2);
}

TEST(Link, RefusesASymbolThatIsDefinedTwiceUnlessItIsInline) {
  for (const ImageKind kind : {ImageKind::ptx, ImageKind::cubin}) {
    const auto twice = [kind](const std::string& shared) {
      const auto unit = [&](const std::string& name) {
        const auto text = shared + "\n__global__ void " + name + "(int* out) { *out = f(); }";
        return compile({name + ".cu", text}, {.output = kind, .arch = 80, .relocatable = true})
            .image;
      };
      return link(std::array{unit("one"), unit("two")});
    };
    EXPECT_THAT(message_of([&] { return twice("__device__ int f() { return 1; }"); }),
                HasSubstr("'f()' is defined in both one.cu"));
    EXPECT_THAT(message_of([&] {
                  return twice("__device__ int x; static __device__ int f() { return x; }");
                }),
                HasSubstr("'x' is defined in both"));
    EXPECT_EQ(twice("__device__ __noinline__ inline int f() { return 1; }").image.kernels().size(),
              2);
  }
}

TEST(Assemble, AppliesJitOptions) {
  const Image ptx = compile({.text = register_hungry}).image;
  const auto figures = [&](const LoadOptions& jit) {
    return assemble(ptx, {80, jit}).report.kernels.at(0);
  };
  EXPECT_GT(figures({}).registers, 100);
  EXPECT_EQ(figures({}).spill_bytes, 0);
  EXPECT_EQ(figures({}).estimate, !has_ptxas());
  EXPECT_EQ(figures({.max_registers = 40}).registers, 40);
  EXPECT_EQ(figures({.threads_per_block = 1024}).registers, 64);
  EXPECT_GT(figures({.threads_per_block = 1024}).spill_bytes, 0);
}

TEST(Assemble, PtxNewerThanTheToolkitNamesTheOneNeeded) {
  const auto error =
      thrown_by([] { return assemble(Image::from_string(".version 9.9\n.target sm_80\n")); });
  EXPECT_EQ(error.kind(), ErrorKind::no_compiler);
  EXPECT_THAT(error.what(), HasSubstr("needs the CUDA 13.9 toolkit"));
}

TEST_F(LinkOnGpu, PtxasGivesTheFiguresOfARealLoad) {
  if (!has_ptxas()) GTEST_SKIP() << "needs ptxas";
  const Image ptx = compile({.text = register_hungry}).image;
  for (LoadOptions jit :
       std::vector<LoadOptions>{{}, {.threads_per_block = 640}, {.max_registers = 40}}) {
    jit.force_compile = true;
    EXPECT_EQ(to_string(assemble(ptx, {gpu().device().arch(), jit}).report.kernels.at(0)),
              to_string(gpu().load(ptx, jit).report().kernels.at(0)));
  }
}

/// A driver of the toolkit's major version that answers PTX with `Refusal`, and takes any cubin.
template <CUresult Refusal>
Context with_driver_that_refuses_ptx(int majors_behind = 0) {
  driver::Table& table = new_table();
  table.module_load.function = [](CUmodule* module, const void* image, unsigned, CUjit_option*,
                                  void**) {
    if (identify(static_cast<const char*>(image)) == ImageKind::ptx) return Refusal;
    return emulator::table().module_load(
        module, ptx_file(".entry hungry(.param .u64 p) {}").c_str(), 0, nullptr, nullptr);
  };
  nvrtc_info().version.major - majors_behind == 13 ? set_version<13000>(table)
                                                   : set_version<12000>(table);
  return Context(device_of(table));
}

TEST(Fallback, PtxThatTheDriverCannotCompileIsAssembledByTheToolkit) {
  const Image ptx = compile({.text = register_hungry}).image;
  for (const Context& context :
       {with_driver_that_refuses_ptx<CUDA_ERROR_UNSUPPORTED_PTX_VERSION>(),
        with_driver_that_refuses_ptx<CUDA_ERROR_JIT_COMPILER_NOT_FOUND>()}) {
    const Module module = context.load(ptx, {.max_registers = 40});
    EXPECT_TRUE(module.report().fallback);
    EXPECT_EQ(module.report().compilation.value().kernels.at(0).registers, 40);
    EXPECT_THAT(testing::PrintToString(module.report()), HasSubstr("instead of the driver"));
    EXPECT_THAT(message_of([&] { module.function("hungry").launch({}, 1.0); }),
                HasSubstr("takes a pointer"));
  }
}

TEST(Fallback, DoesNotCrossAMajorVersionOrOverrideAnExplicitBan) {
  const Image ptx = compile({.text = register_hungry}).image;
  EXPECT_THAT(
      message_of([&] {
        return with_driver_that_refuses_ptx<CUDA_ERROR_JIT_COMPILATION_DISABLED>().load(ptx);
      }),
      HasSubstr("CUDA_DISABLE_PTX_JIT"));
  if (nvrtc_info().version.major == 12) GTEST_SKIP() << "the rest needs CUDA 13";
  EXPECT_THAT(
      message_of([&] {
        return with_driver_that_refuses_ptx<CUDA_ERROR_UNSUPPORTED_PTX_VERSION>(1).load(ptx);
      }),
      HasSubstr("rebuild with the CUDA 12.0 toolkit"));
  EXPECT_THAT(
      message_of([] {
        return with_driver_that_refuses_ptx<CUDA_ERROR_JIT_COMPILER_NOT_FOUND>(1).load(
            Image::from_string(ptx_file("")));
      }),
      AllOf(HasSubstr("installed without its JIT library"), HasSubstr("too new for this driver")));
}

TEST(Link, TakesThePtxOfItsOwnToolkit) {
  const auto folder = [](const CompilerInfo& tool) { return tool.path.parent_path(); };
  if (folder(nvjitlink_info()) != folder(nvrtc_info())) GTEST_SKIP() << "these are two toolkits";
  // Later ones may be installed beside an older NVRTC.
  EXPECT_GE(nvjitlink_info().version, nvrtc_info().version);
  EXPECT_EQ(link(std::array{caller(), callee()}).image.kernels().size(), 1);
}

std::string warnings_in(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& said : diagnostics) {
    if (said.severity == Severity::warning) text += said.message + "\n";
  }
  return text;
}

Image hungry_with(const std::string& attribute, const CompileOptions& options = {}) {
  const auto text =
      support::replaced(register_hungry, "void hungry", "void " + attribute + " hungry");
  return compile({.text = text}, options).image;
}

TEST(RegisterCap, HoldsOrAWarningSaysWhyNot) {
  const LoadOptions cap{.max_registers = 40};
  const auto assembled = [](const Image& ptx, const LoadOptions& jit) {
    return warnings_in(assemble(ptx, {80, jit}).report.diagnostics);
  };
  const auto linked = [&](const Image& input) {
    return link(std::array{input}, {.arch = 80, .jit = cap}).report;
  };
  EXPECT_EQ(assembled(hungry_with(""), cap), "");
  for (const ImageKind kind : {ImageKind::ptx, ImageKind::lto_ir}) {
    const CompileReport report = linked(hungry_with("", {.output = kind, .relocatable = true}));
    EXPECT_EQ(report.kernels.at(0).registers, 40) << to_string(kind);
    EXPECT_EQ(warnings_in(report.diagnostics), "");
  }

  const Image bounded = hungry_with("__launch_bounds__(128)");
  const auto overridden = HasSubstr("though max_registers=40 allows 40: its launch bounds");
  EXPECT_THAT(assembled(bounded, cap), overridden);
  EXPECT_THAT(assembled(bounded, cap), overridden) << "from the cache";
  EXPECT_THAT(warnings_in(linked(bounded).diagnostics), overridden);
  EXPECT_THAT(assembled(bounded, {.threads_per_block = 1024}),
              HasSubstr("threads_per_block=1024 allows 64"));

  const auto too_late = AllOf(HasSubstr("max_registers=40"), HasSubstr("machine code already"));
  const Image object = hungry_with("", {.output = ImageKind::cubin, .relocatable = true});
  EXPECT_THAT(warnings_in(linked(object).diagnostics), too_late);
  EXPECT_THAT(warnings_in(inspect(object, {.jit = cap}).diagnostics), too_late);
}

TEST_F(LinkOnGpu, ALoadSaysWhyARegisterCapDidNotHold) {
  const LoadOptions cap{.max_registers = 40};
  const Module bounded = gpu().load(hungry_with("__launch_bounds__(128)"), cap);
  EXPECT_GT(bounded.report().kernels.at(0).registers, 40);
  EXPECT_THAT(warnings_in(bounded.report().diagnostics), HasSubstr("its launch bounds"));
  EXPECT_EQ(warnings_in(gpu().load(hungry_with(""), cap).report().diagnostics), "");
}

}  // namespace
}  // namespace ptxrt::test
