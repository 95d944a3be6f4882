// What always stops a launch on the emulator, and what it refuses to run.
#include "runtime/emulator/bugs.hpp"

namespace ptxrt::test {
namespace {

TEST(EmulatorFaults, NameTheKernelBlockThreadAndLines) {
  EXPECT_THAT(
      fault_of("\nif (blockIdx.x == 1) p[t] = 1;"),
      AllOf(HasSubstr("k, block (1, 0, 0), thread (10, 0, 0), PTX line "), HasSubstr("bug.cu:3)"),
            HasSubstr("at offset 40 of an allocation of 40 bytes")));
}

TEST(EmulatorFaults, NameTheCallers) {
  const std::string body = "auto set = [](int* q) { *q = 1; };\nset(p + 10);";
  EXPECT_THAT(fault_of(body), testing::ContainsRegex("bug.cu:2, inlined at .*bug.cu:3"));
  EXPECT_THAT(fault_of(body, {}, {.debug_info = true}),
              testing::ContainsRegex("bug.cu:2.*\n *called from .*bug.cu:3"));
}

TEST(EmulatorFaults, CoverEverySpace) {
  const std::map<std::string, std::string> bugs{
      {"p[t - 1] = 1;", "4 bytes before an allocation"},
      {"*(int*)((char*)p + t + 2) = 1;", "not aligned"},
      {"*(int*)(size_t)*p = 1;", "null pointer"},
      {"__shared__ volatile int s[8], beside[64]; beside[t] = s[t] = 1;",
       "offset 32 of a shared variable, which has 32"},
      {"extern __shared__ int d[]; d[t] = 1;", "offset 32 of dynamic shared memory, which has 32"},
      {"volatile int own[4]; own[t] = 1;", "of local memory, which has 16"},
      {"static __constant__ int c[4]; *p = c[t];", "offset 16 of an allocation of 16 bytes"},
      {"int* q = (int*)malloc(8); free(q); *(volatile int*)q = 1;", "was it freed?"},
      {"void* q = malloc(8); *(void* volatile*)p = q; free(q); free(q);", "freed already"},
      {"((void (*)())p)();", "which is no device function"}};
  for (const auto& [body, cause] : bugs) EXPECT_THAT(fault_of(body), HasSubstr(cause)) << body;
}

TEST(EmulatorFaults, IncludeFreedMemoryAndHostPointers) {
  const auto fault_at = [](const std::function<const int*(const Context&)>& address) {
    const Context context(Device::emulator({.arch = 87}));
    const Module module = context.load(Source{.text = "__global__ void k(int* p) { *p = 1; }"});
    module.function("k").launch({}, as_bytes(address(context)));
    return message_of([&] { context.synchronize(); });
  };
  EXPECT_THAT(fault_at([](const Context& context) { return context.zeros<int>(1).data(); }),
              HasSubstr("was it freed?"));
  const int on_host = 0;
  EXPECT_THAT(fault_at([&](const Context&) { return &on_host; }), HasSubstr("a host pointer?"));
}

TEST(EmulatorFaults, IncludeTrapsAndAssertions) {
  EXPECT_THAT(fault_of("__trap();"), HasSubstr("trapped"));
  EXPECT_THAT(fault_of("assert(t != 5);"),
              AllOf(HasSubstr("thread (5, 0, 0)"), HasSubstr("the assertion `t != 5` at"),
                    HasSubstr("CUDA_ERROR_ASSERT")));
}

TEST(EmulatorFaults, IncludeBarriersThatCannotComplete) {
  EXPECT_THAT(fault_of(R"(if (t < 32) asm volatile("bar.sync 1;"); else __syncthreads();)"),
              HasSubstr("neither can complete"));
  EXPECT_THAT(fault_of("if (t % 2) __syncwarp(); else __syncthreads();"),
              HasSubstr("never arrive"));
  EXPECT_THAT(fault_of(R"(asm volatile("bar.sync 1, 96;");)"),
              HasSubstr("only 64 can ever arrive"));
}

TEST(EmulatorFaults, IncludeLanesAtDifferentKindsOfWarpWideInstruction) {
  EXPECT_THAT(fault_of("if (t % 2) __syncwarp(); else *p = __shfl_sync(~0u, t, 1);"),
              HasSubstr("never arrive"));
}

TEST(EmulatorFaults, IncludeMisusedMbarriers) {
  const auto misuse = [](const std::string& steps) {
    return fault_of("__shared__ long long b; if (t == 0) asm volatile(\"" + steps +
                    "\" :: \"l\"(&b) : \"memory\");");
  };
  const std::string made = "mbarrier.init.b64 [%0], 1;";
  const std::string arrival = "mbarrier.arrive.b64 _, [%0];";
  EXPECT_EQ(misuse(made + arrival), "");
  EXPECT_THAT(misuse(made + "mbarrier.inval.b64 [%0];" + arrival), HasSubstr("more arrivals"));
  EXPECT_THAT(misuse("mbarrier.init.b64 [%0], 0;"), HasSubstr("must expect 1 to"));
}

TEST(EmulatorState, DoesNotPassFromOneBlockOrContextToTheNext) {
  const auto observe = [] {
    const Context context(Device::emulator({.arch = 87}));
    const auto out = context.zeros<int>(5);
    const Module module = context.load(Source{.text = R"(__global__ void k(int* out) {
      out[blockIdx.x] = clock();
      out[2 + blockIdx.x] = __shfl_sync(1, 7, 5);
      if (blockIdx.x == 0) out[4] = malloc(5000000) != nullptr;
    })"});
    module.function("k").launch({.grid = 2}, out);
    return out.download();
  };
  const auto first = observe();
  EXPECT_THAT(first, ElementsAre(first[1], first[0], 0, 0, 1));
  EXPECT_EQ(observe(), first);
}

TEST(EmulatorFaults, IncludeEndlessLoopsAndRecursion) {
  const std::string spin = "while (*(volatile int*)p == 0) {}";
  EXPECT_THAT(fault_of(spin, {.instruction_budget = 5000}),
              AllOf(HasSubstr("bug.cu:2"), HasSubstr("budget of 5000 instructions")));
  EXPECT_EQ(fault_of("*p = 1;" + spin, {.instruction_budget = 5000}), "");
  EXPECT_THAT(
      fault_of("struct R { static __device__ int f(int n) { return f(n) + 1; } }; *p = R::f(t);",
               {}, {.debug_info = true}),
      HasSubstr("endless recursion"));

  const ScopedVariable budget("PTXRT_EMULATOR_BUDGET", "700");
  EXPECT_THAT(fault_of(spin), HasSubstr("budget of 700"));
  const ScopedVariable nonsense("PTXRT_EMULATOR_BUDGET", "lots");
  EXPECT_THAT(message_of([] { return Device::emulator(); }),
              HasSubstr("PTXRT_EMULATOR_BUDGET is 'lots'"));
}

TEST(EmulatorFaults, OfManyBlocksTheFirstIsNamed) {
  const std::string body =
      "for (volatile int i = 0; i < (blockIdx.x == 0 ? 20000 : 1); i = i + 1) {} __trap();";
  EXPECT_THAT(fault_of(body, {.threads = 2}), HasSubstr("block (0, 0, 0)"));
}

class EmulatorRefusals : public OnEmulator {};

TEST_F(EmulatorRefusals, NameTheInstructionAndLineForThatKernelAlone) {
  const Module module = gpu().load(Image::from_string(
      ptx_file(".func helper() { .reg .b32 r; .reg .b64 p;\n multimem.ld_reduce.add.u32 r, [p]; }\n"
               ".entry fine() { ret; }\n"
               ".entry calls() { call helper; }\n"
               ".entry samples() { .reg .b32 r; .reg .b64 p;\n txq.filter_mode.b32 r, [p]; }",
               "sm_75")));
  module.function("fine").launch({});
  const auto error = thrown_by([&] { return module.function("calls"); });
  EXPECT_EQ(error.kind(), ErrorKind::unsupported);
  EXPECT_THAT(error.what(), HasSubstr("multimem.ld_reduce.add.u32 with 2 operands (PTX line 5)"));
  EXPECT_THAT(message_of([&] { return module.function("samples"); }),
              HasSubstr("txq.filter_mode, which a GPU's driver refuses too (PTX line 9)"));
}

TEST_F(EmulatorRefusals, IncludeDynamicParallelism) {
  const Module module = load_ptx(
      ".extern .func (.param .b64 buffer) __cudaCDP2GetParameterBufferV2();\n"
      ".entry child() { ret; }\n"
      ".entry parent() { .param .b64 buffer;\n call (buffer), __cudaCDP2GetParameterBufferV2, (); "
      "}");
  module.function("child").launch({});
  EXPECT_THAT(message_of([&] { return module.function("parent"); }),
              AllOf(HasSubstr("__cudaCDP2GetParameterBufferV2"), HasSubstr("PTX line 7")));
}

}  // namespace
}  // namespace ptxrt::test
