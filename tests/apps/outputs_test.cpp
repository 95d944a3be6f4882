// What every command's outputs have in common: nothing is lost, and nothing is ignored.
#include "apps/cli.hpp"

namespace ptxrt::test {
namespace {

class SmallProject : public Shell {
 public:
  static constexpr const char* source =
      "__global__ void k(float* x, float* y) { x[0] = 1 / y[0]; x[1] = -x[0]; x[2] = x[0] * 0; }";
  static constexpr const char* launch = " k.cu k --grid 1 --block 1 ";

  SmallProject() {
    write("k.cu", source);
    write("a.csv", "2\n");
  }
};

TEST(Outputs, NeverReplaceTheCodeOrEachOther) {
  const SmallProject project;
  const std::string run = std::string("ptxrt run") + SmallProject::launch;
  const std::string tune = std::string("ptxrt tune --param N=1") + SmallProject::launch;
  project.expect_refusal("ptxrt bind k.cu -o ./k.cu", "would replace the input k.cu");
  project.expect_refusal("ptxrt inspect k.cu --html k.cu", "would replace the input k.cu");
  project.expect_refusal("ln -s k.cu k.cubin; ptxrt link k.cu -o k.cubin", "would replace");
  project.expect_refusal("ptxrt compile k.cu -o k.cubin", "would replace");
  project.expect_refusal(run + "out:f32:3=o.csv out:f32:1=./o.csv", "two outputs both name");
  project.expect_refusal(tune + "-o o.raw out:f32:3=o.raw out:f32:1=-", "two outputs both name");
  project.expect_refusal("ptxrt matmul --tune --tuning o.raw -o o.raw", "two outputs both name");
  project.expect_refusal("ptxrt bind k.cu -o -", "needs a file's name");
  EXPECT_EQ(project.read("k.cu"), SmallProject::source);
  const auto discarded = run + "out:f32:3=/dev/null out:f32:1=/dev/null";
  EXPECT_EQ(project.run(discarded, Device::emulator()).status, 0);
}

TEST(Outputs, NeverReplaceAHeaderOrAnExpectedResult) {
  const SmallProject project;
  const std::string header = "#define ONE 1\n";
  project.write("inc/inner.cuh", header);
  project.write("inc/outer.cuh", "#include INNER\n");
  project.write("k.cu", std::string("#include <outer.cuh>\n") + SmallProject::source);
  project.write("e.csv", "1\n2\n3\n");
  const auto links =
      "ln -s inc/inner.cuh h.cubin && ln -s inc/inner.cuh h.csv && ln e.csv same.csv";
  ASSERT_EQ(project.run(links).status, 0);

  const std::string launch = SmallProject::launch;
  const std::string options = " -I inc '-DINNER=<inner.cuh>'";
  // The second time round, the list of headers may come from the cache.
  for (int round = 0; round < 2; ++round) {
    for (const std::string& command : std::vector<std::string>{
             "bind k.cu -o inc/inner.cuh", "inspect k.cu --html inc/../inc/inner.cuh",
             "inspect k.cu --device emulator --html inc/outer.cuh", "compile k.cu -o h.cubin",
             "compile k.cu -o h.cubin --jit max_registers=32", "link k.cu -o h.cubin",
             "run" + launch + "out:f32:3=h.csv in:f32=a.csv",
             "tune --param N=1" + launch + "out:f32:3=h.csv in:f32=a.csv"}) {
      project.expect_refusal("ptxrt " + command + options, "which the source includes");
    }
  }
  for (const std::string output : {"e.csv", "same.csv"}) {
    project.expect_refusal("ptxrt tune --param N=1 --expect e.csv" + launch +
                               "out:f32:3=" + output + " in:f32=a.csv" + options,
                           "would replace the input e.csv");
  }
  EXPECT_EQ(project.read("inc/inner.cuh"), header);
  EXPECT_EQ(project.read("e.csv"), "1\n2\n3\n");
  const auto again = "ptxrt bind k.cu -o k.hpp" + options;
  EXPECT_EQ(project.run(again + " && " + again).status, 0);
}

using KernelPrintf = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(KernelPrintf);

TEST_P(KernelPrintf, StaysOutOfJsonAndOfPrintedValues) {
  const Shell shell;
  shell.write("k.cu", R"(__global__ void k(int* out) { printf("hello %d\n", *out = 42); })");
  const auto outcome_of = [&](const std::string& command) {
    return shell.run("ptxrt " + command + " k.cu k --grid 1 --block 1 out:i32:1=-", gpu().device());
  };
  for (const std::string command : {"run", "tune --param N=1,2"}) {
    const Outcome values = outcome_of(command);
    EXPECT_EQ(values.out, "42\n") << values;
    EXPECT_THAT(values.err, HasSubstr("hello 42\n"));
    const Outcome json = outcome_of(command + " --json");
    EXPECT_EQ(json.json()["outputs"][0]["values"][0], 42) << json;
    EXPECT_THAT(json.err, HasSubstr("hello 42\n"));
  }
  const auto plain = "ptxrt run k.cu k --grid 1 --block 1 out:i32:1=o.csv";
  EXPECT_THAT(shell.run(plain, gpu().device()).out, HasSubstr("hello 42\n"));

  shell.write("k.cu", R"(__global__ void k(int*) { printf("last words\n"); __trap(); })");
  EXPECT_EQ(outcome_of("run --json").json()["error"]["kind"], "fault");
}

TEST(Outputs, AWinnerThatCouldNotBeFoundAgainIsRefusedBeforeTuning) {
  const SmallProject project;
  const std::string tune = std::string("ptxrt tune -o t.json") + SmallProject::launch +
                           "out:f32:3=o.csv in:f32=a.csv --param N=1";
  project.expect_refusal(tune + " --family caf\xE9", "not UTF-8");
  project.expect_refusal(tune + ",caf\xE9", "not UTF-8");
  const std::string utf8 = tune + " --family caf\xC3\xA9";
  ASSERT_EQ(project.run(utf8 + " && " + utf8, Device::emulator()).status, 0);
  EXPECT_EQ(nlohmann::json::parse(project.read("t.json"))["winners"].size(), 1);
}

TEST(Outputs, StdoutByNameKeepsWhatItsFileHeld) {
  const SmallProject project;
  project.write("log", "before\n");
  const Outcome outcome =
      project.run("ptxrt matmul -i a.csv,a.csv -o /dev/stdout >>log", Device::emulator());
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(project.read("log"),
              AllOf(testing::StartsWith("before\n"), HasSubstr("\n4\n"), HasSubstr("correct: ")));
}

TEST(Outputs, JsonSpellsOutInfAndNan) {
  const Outcome outcome = SmallProject().run(
      std::string("ptxrt run --json") + SmallProject::launch + "out:f32:3=- out:f32:1=-",
      Device::emulator());
  EXPECT_EQ(outcome.json()["outputs"][0]["values"], nlohmann::json({"inf", "-inf", "nan"}));
}

TEST(Outputs, MatmulsTuningAndItsCheckHaveKeysOfTheirOwn) {
  const SmallProject project;
  const std::string tune = "ptxrt matmul -i a.csv,a.csv --kernel tiled --tune ";
  const auto json = project.run(tune + "--json", Device::emulator()).json();
  EXPECT_EQ(json["compared_with"], "OpenBLAS");
  EXPECT_TRUE(json["reference"].is_object());
  project.expect_refusal(tune + "--tuning nowhere/t.json", "cannot write");
}

TEST(Options, ThatWouldBeIgnoredAreRefused) {
  const SmallProject project;
  project.expect_refusal("ptxrt matmul --distributed=true", "--distributed takes no value");
  project.expect_refusal("ptxrt devices --json=1", "--json takes no value");
  project.expect_refusal("ptxrt cache clear --arch sm_75", "takes no options");
  project.expect_refusal("ptxrt cache warm k.cu --jit max_registers=20", "only line_info");
  project.expect_refusal("ptxrt cache warm k.cu --device emulator --arch sm_90", "--arch");
}

TEST(Options, DebugInfoReachesTheCompilerInEveryCommand) {
  const SmallProject project;
  project.write("k.cu",
                "#ifdef __CUDACC_DEBUG__\n#error debugging\n#endif\n__global__ void k() {}");
  for (const std::string command :
       {"compile k.cu", "inspect k.cu", "check k.cu", "cache warm k.cu", "link k.cu -o k.cubin",
        "run k.cu k --grid 1 --block 1", "tune k.cu k --grid 1 --block 1 --param N=1"}) {
    const Outcome outcome =
        project.run("ptxrt " + command + " --jit debug_info", Device::emulator());
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr("debugging")) << command;
  }
}

}  // namespace
}  // namespace ptxrt::test
