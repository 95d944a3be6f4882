// inspect, check, compile, link, bind and run.
#include "apps/cli.hpp"
#include "common/toolkit.hpp"

namespace ptxrt::test {
namespace {

class Project : public Shell {
 public:
  Project() {
    std::filesystem::copy(source_dir() / "apps/examples/saxpy.ptx", path());
    write("hungry.cu", register_hungry);
    write("broken.ptx", ptx_file(".entry k(.param .f32 x) {\n  frob;\n}"));
    write("broken.cu", "__global__ void k() {\n  nope();\n}\n");
    write("include/step.cuh", "constexpr int step = STEP;\n");
    write("count.cu",
          "#include <step.cuh>\ntemplate <class T> __global__ void count(T* out) { "
          "out[threadIdx.x] += step * threadIdx.x; }\n");
    write("x.raw", "3\n1 2 3\n");
  }
};

TEST(InspectCommand, PrintsTheContractsKeys) {
  const Outcome outcome = Project().run("ptxrt inspect saxpy.ptx --arch sm_90 --json");
  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto json = outcome.json();
  EXPECT_EQ(json["version"], "7.0");
  EXPECT_EQ(json["target"], "sm_50");
  EXPECT_EQ(json["diagnostics"], nlohmann::json::array());
  const auto& kernel = json["kernels"][0];
  EXPECT_EQ(std::tuple(kernel["name"], kernel["demangled"], kernel["spill_bytes"],
                       kernel["shared_bytes"]),
            std::tuple("saxpy", "saxpy", 0, 0));
  EXPECT_GT(kernel["registers"], 0);
  const auto& parameter = kernel["parameters"][1];
  EXPECT_EQ(std::tuple(parameter["name"], parameter["type"], parameter["size"]),
            std::tuple("a", "f32", 4));
  EXPECT_EQ(kernel["occupancy"].size(), 32);
}

TEST(InspectCommand, ExitsZeroForAFileThatWillNotAssembleAndWritesThePage) {
  const Project project;
  const Outcome outcome = project.run("ptxrt inspect broken.ptx --html page.html");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("k(f32)"), HasSubstr("broken.ptx:5: error"),
                                 HasSubstr("5 |   frob;"), Not(HasSubstr("\x1B"))));
  EXPECT_THAT(project.read("page.html"), HasSubstr("<div class=\"marked\"><i>5</i>  frob;"));
}

TEST(InspectCommand, SignaturesNeedNoCompiler) {
  const Project project;
  EXPECT_EQ(
      project.run("PTXRT_CUDA_HOME=/nonexistent ptxrt inspect saxpy.ptx --signatures-only").status,
      0);
  const Outcome outcome =
      project.run("PTXRT_CUDA_HOME=/nonexistent ptxrt inspect saxpy.ptx --json");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.json()["kernels"][0]["name"], "saxpy");
}

TEST(InspectCommand, RefusesWhatIsNotCode) {
  const Project project;
  project.write("empty.ptx", "");
  project.write("source.ptx", register_hungry);
  project.write("cut.ptx", project.read("saxpy.ptx").substr(0, 400));
  project.expect_refusal("ptxrt inspect empty.ptx", "the file is empty");
  project.expect_refusal("ptxrt inspect source.ptx", "this is CUDA C++");
  project.expect_refusal("ptxrt check cut.ptx", "cut short");
  project.expect_refusal("ptxrt inspect /bin/sh", "has no device code");
  project.expect_refusal("ptxrt inspect saxpy.ptx --arch hopper", "not an architecture");
}

TEST(CheckCommand, ItsStatusIsTheAnswer) {
  const Project project;
  const auto status = [&](const std::string& arguments) {
    const Outcome outcome = project.run("ptxrt check --json " + arguments);
    EXPECT_EQ(outcome.json()["ok"], outcome.status == 0) << arguments;
    EXPECT_EQ(outcome.json()["diagnostics"].empty(), outcome.status != 1) << arguments;
    return outcome.status;
  };
  EXPECT_EQ(status("saxpy.ptx --arch sm_80 --driver 12.2 --no-spills --max-registers 32"), 0);
  EXPECT_EQ(status("saxpy.ptx --arch sm_90 --driver 470.57.02"), 1);
  EXPECT_EQ(status("broken.ptx"), 1);
  EXPECT_EQ(status("broken.cu"), 1);
  EXPECT_EQ(status("hungry.cu --max-registers 64"), 1);
  EXPECT_EQ(status("saxpy.ptx --driver soon"), 2);
  EXPECT_EQ(project.run("PTXRT_CUDA_HOME=/nonexistent ptxrt check saxpy.ptx").status, 3);
  EXPECT_EQ(project.run("PTXRT_CUDA_HOME=/nonexistent ptxrt check saxpy.ptx --driver 10.0").status,
            1);
}

TEST(CheckCommand, WithoutPtxasEstimatesAreMarkedAndFailNoBudget) {
  const Project project;
  link_libraries_only(project);
  const std::string ptxrt = "PTXRT_CUDA_HOME=$PWD ptxrt ";
  ASSERT_EQ(project.run(ptxrt + "compile hungry.cu -o hungry.ptx").status, 0);
  EXPECT_EQ(project.run(ptxrt + "inspect hungry.ptx --json").json()["kernels"][0]["estimate"],
            true);
  const Outcome estimated = project.run(ptxrt + "check hungry.ptx --max-registers 64");
  EXPECT_EQ(estimated.status, 0);
  EXPECT_THAT(estimated.out, HasSubstr("this is an estimate"));
  EXPECT_EQ(project.run(ptxrt + "check hungry.cu --max-registers 64").status, 1);
  EXPECT_EQ(project.run(ptxrt + "check broken.ptx").status, 1);
}

TEST(CheckCommand, CannotTellWhetherACubinSpillsIfNvdisasmPrintsNoMarks) {
  if (!marks_spills()) GTEST_SKIP() << "needs ptxas 13.0 and nvdisasm 13.4";
  const Project project;
  ASSERT_EQ(project.run("ptxrt compile hungry.cu --jit max_registers=32 -o hungry.cubin").status,
            0);
  EXPECT_EQ(project.run("ptxrt check hungry.cubin --no-spills").status, 1);

  // This toolkit's nvdisasm behaves as that of CUDA 13.3 does.
  link_libraries_only(project);
  project.write("bin/nvdisasm",
                "#!/bin/sh\n'" + nvdisasm_info().path.string() +
                    R"(' "$@" | sed 's/SpillRefill//; s/release [0-9.]*/release 13.3/')");
  const Outcome outcome = project.run(
      "chmod +x bin/nvdisasm && PTXRT_CUDA_HOME=$PWD ptxrt check hungry.cubin --no-spills");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr("cannot tell"));
}

TEST(CompileCommand, GoesFromSourceToPtxToCubin) {
  const Project project;
  const auto ptx =
      project.run("ptxrt compile -I include -D STEP=2 count.cu --name 'count<int>' -o k.ptx --json")
          .json();
  EXPECT_EQ(ptx["kernels"][0]["demangled"], "void count<int>(int*)");
  EXPECT_EQ(Image::read(project / "k.ptx").target(), nvrtc_info().architectures.front());

  const auto cubin =
      project.run("ptxrt compile k.ptx --arch sm_90 -o k.cubin --no-cache --json").json();
  EXPECT_EQ(cubin["cache"], "miss");
  EXPECT_GT(cubin["compile_ms"], 0);
  EXPECT_THAT(cubin["log"], HasSubstr("registers"));
  EXPECT_EQ(Image::read(project / "k.cubin").target(), Arch(90));
  EXPECT_EQ(project.run("ptxrt compile hungry.cu --jit max_registers=40 --json")
                .json()["kernels"][0]["registers"],
            40);
}

TEST(CompileCommand, AFailureKeepsTheOldOutputAndHasItsDiagnostics) {
  const Project project;
  project.write("k.ptx", "old");
  const Outcome outcome = project.run("ptxrt compile broken.cu -o k.ptx --json");
  EXPECT_EQ(outcome.status, 1);
  const auto diagnostic = outcome.json()["error"]["diagnostics"][0];
  EXPECT_EQ(std::tuple(diagnostic["severity"], diagnostic["file"], diagnostic["line"]),
            std::tuple("error", "broken.cu", 2));
  EXPECT_THAT(outcome.json()["log"], HasSubstr("nope"));
  EXPECT_EQ(project.read("k.ptx"), "old");
}

TEST(LinkCommand, JoinsSourcesAndImages) {
  const Project project;
  project.write("a.cu", "__device__ int f(int);\n__global__ void k(int* p) { *p = f(*p); }");
  project.write("b.cu", "__device__ int f(int x) { return x + 1; }");
  EXPECT_EQ(project
                .run("ptxrt compile b.cu --relocatable --arch sm_86 -o b.cubin && ptxrt link a.cu "
                     "b.cubin -o k.cubin")
                .status,
            0);
  EXPECT_EQ(Image::read(project / "k.cubin").target(), Arch(86));
  const Outcome missing = project.run("ptxrt link a.cu -o other.cubin");
  EXPECT_EQ(missing.status, 1);
  EXPECT_THAT(missing.err, HasSubstr("Undefined reference"));
}

TEST(BindCommand, WritesAHeaderOrSaysWhyNot) {
  const Project project;
  EXPECT_EQ(project.run("ptxrt bind saxpy.ptx -o saxpy.hpp --namespace app").status, 0);
  EXPECT_THAT(project.read("saxpy.hpp"),
              AllOf(HasSubstr("class SaxpyKernels"), HasSubstr("same_as<float> auto& a")));
  project.expect_refusal("ptxrt bind count.cu -I include -D STEP -o count.hpp",
                         "a template needs --name");
}

using DeviceCommands = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(DeviceCommands);

TEST_P(DeviceCommands, InspectShowsARealLoad) {
  const Project project;
  const auto run = [&](const std::string& file) {
    return project.run("ptxrt inspect " + file +
                           " --device $PTXRT_DEVICE --no-cache --jit max_registers=32 --json",
                       gpu().device());
  };
  const auto json = run("hungry.cu").json();
  EXPECT_GT(json["jit"]["ms"], 0);
  EXPECT_GT(json["jit"]["wall_ms"], 0);
  EXPECT_EQ(json["jit"]["cache"], "miss");
  EXPECT_EQ(json["kernels"][0]["registers"],
            gpu().device().is_emulated() ? nlohmann::json() : nlohmann::json(32));

  const Outcome broken = run("broken.ptx");
  EXPECT_EQ(broken.status, 0);
  EXPECT_THAT(broken.json()["jit"]["log"], HasSubstr("frob"));
  EXPECT_EQ(broken.json()["diagnostics"][0]["line"], 5);
}

TEST_P(DeviceCommands, RunLaunchesAnyKernel) {
  const Project project;
  const auto run = [&](const std::string& arguments) {
    return project.run("ptxrt run " + arguments, gpu().device());
  };
  const Outcome printed =
      run("saxpy.ptx saxpy --grid 1 --block 32 i32=3 f32=-0.5 in:f32=x.raw inout:f32=x.raw,-");
  EXPECT_EQ(printed.out, "0.5\n1\n1.5\n") << printed;
  EXPECT_THAT(printed.err, HasSubstr(" ran in "));

  const std::string count =
      "count.cu 'count<unsigned char>' -I include -D STEP=100 --grid 1,1,1 --block 3 ";
  EXPECT_EQ(run(count + "out:u8:4=out.raw").status, 0);
  EXPECT_EQ(project.read("out.raw"), "4 1\n0\n100\n200\n0\n");
  EXPECT_EQ(run(count + "out:u8:3=- --json").json()["outputs"][0]["values"],
            nlohmann::json({0, 100, 200}));
  EXPECT_EQ(run("saxpy.ptx saxpy --grid 1 --block 1 bytes=01000000 bytes=00000040 in:f32=x.raw "
                "out:f32:1=-")
                .out,
            "2\n");

  const Outcome fault =
      run("saxpy.ptx saxpy --grid 1 --block 1 i32=1 f32=1 null out:f32:1=out.raw");
  EXPECT_EQ(fault.status, 1);
  EXPECT_THAT(fault.err, HasSubstr("illegal memory access"));
  EXPECT_EQ(project.read("out.raw"), "4 1\n0\n100\n200\n0\n");
}

TEST(RunCommand, WrongArgumentsAreStatusTwo) {
  const Project project;
  const std::string saxpy = "ptxrt run saxpy.ptx saxpy --grid 1 --block 1 ";
  const Outcome wrong = project.run(saxpy + "i32=1 f64=1 null null");
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, HasSubstr("argument 2 is an 8-byte double"));
  EXPECT_EQ(project.run("ptxrt run saxpy.ptx saxby --grid 1 --block 1").status, 2);
  project.expect_refusal(saxpy + "i8=300", "does not fit in i8");
  project.expect_refusal(saxpy + "f32=", "not a number");
  project.expect_refusal(saxpy + "42", "write T=VALUE");
  project.expect_refusal(saxpy + "bytes=abc", "two hexadecimal digits");
  project.expect_refusal(saxpy + "out:f32=o.raw", "out:T:COUNT=FILE");
  project.expect_refusal("ptxrt run saxpy.ptx saxpy --grid 1,2,3,4 --block 1",
                         "must be X, X,Y or X,Y,Z");
}

TEST(RunCommand, TableOptionsApplyToBuffersAndToExpectedValues) {
  const Project project;
  project.write("x.csv", "0;1\n0;1,5\n1;2\n");
  project.write("y.csv", "0\n4,5\n6\n");
  const std::string rest =
      " saxpy.ptx saxpy --grid 1 --header-lines 1 --index-columns x.csv=1 --decimal-mark comma "
      "i32=2 f32=2 in:f32=x.csv inout:f32=x.csv,-";
  for (const char* command :
       {"ptxrt run --block 2", "ptxrt tune --param B=2,4 --block B --expect y.csv"}) {
    const Outcome outcome = project.run(command + rest);
    EXPECT_EQ(outcome.out, "4.5\n6\n") << outcome;
  }
}

TEST(RunCommand, SanitizesAndEndsEndlessLoopsOnRequest) {
  const Shell shell;
  shell.write("k.cu",
              "__global__ void k(int* p) { __shared__ int s[2];\n"
              "s[threadIdx.x] = 1; for (volatile int i = 0; i < 999; i = i + 1) {}\n"
              "*p = s[1 - threadIdx.x]; }");
  const std::string run = "ptxrt run k.cu k --grid 1 --block 2 out:i32:1=- ";
  EXPECT_EQ(shell.run(run).out, "1\n");
  const Outcome race = shell.run(run + "--sanitize --device emulator:sm_90");
  EXPECT_EQ(race.status, 1);
  EXPECT_THAT(race.err, AllOf(HasSubstr("a race"), HasSubstr("k.cu:3")));
  EXPECT_THAT(shell.run(run + "--instruction-budget 100").err, HasSubstr("budget of 100"));
  shell.expect_refusal(run + "--sanitize --device 0", "need the emulator");
}

TEST(CodeCommands, NamesThatWouldMisleadAreRefused) {
  const Shell shell;
  shell.write("k.cu", "__global__ void k() {}");
  shell.expect_refusal("ptxrt link k.cu -o all.ptx", "a link makes a .cubin");
  shell.expect_refusal("ptxrt bind k.cu -o k.hpp --namespace my.app",
                       "cannot be the name of a namespace");
  EXPECT_EQ(shell.run("ptxrt bind k.cu -o k.hpp --namespace my::app_2").status, 0);
}

TEST(CodeCommands, AFileOfTemplatesAloneGetsAHint) {
  const Shell shell;
  shell.write("k.cu", "template <class T> __global__ void k(T*) {}");
  EXPECT_THAT(shell.run("ptxrt compile k.cu").out,
              AllOf(HasSubstr("no kernel was compiled"), HasSubstr("--name")));
  EXPECT_THAT(shell.run("ptxrt compile k.cu --name 'k<int>'").out, Not(HasSubstr("no kernel")));
}

TEST(CheckCommand, RefusesAnEmptySourceAndReadsPastACarriageReturn) {
  const Project project;
  project.write("empty.cu", "");
  project.expect_refusal("ptxrt check empty.cu", "empty.cu: the file is empty");
  project.expect_refusal("ptxrt compile empty.cu", "empty.cu: the file is empty");
  project.write("old.cu", "// from an old Mac\r__global__ void k() { nope(); }\r");
  const Outcome outcome = project.run("ptxrt check old.cu");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("old.cu:2"));
}

TEST(CheckCommand, NeverBlamesTheCodeForWantOfRoom) {
  const Project project;
  const std::string source = "ptxrt check count.cu -I include -D STEP=1 --name 'count<int>'";
  for (const std::string& check : {std::string("ptxrt check saxpy.ptx"), source}) {
    const Outcome outcome = project.run("TMPDIR=/proc/ptxrt " + check + " --no-cache");
    EXPECT_EQ(outcome.status, 0) << outcome;
  }
  // The PTX is within this limit of 2 KiB, and its cubin is not.
  project.write("small.ptx", ptx_file(".entry a() {}\n.entry b() {}\n.entry c() {}"));
  if (has_ptxas()) {
    const Outcome limited = project.run("prlimit --fsize=2048 ptxrt check small.ptx");
    EXPECT_EQ(limited.status, 3) << limited;
    EXPECT_THAT(limited.err, HasSubstr("File size limit exceeded"));
  }
  // So would NVRTC's time trace be.
  const Outcome traced = project.run(
      "PTXRT_CACHE=off prlimit --fsize=1000 ptxrt bind count.cu -I include -D STEP=1 "
      "--name 'count<int>' -o /dev/null");
  EXPECT_EQ(traced.status, 0) << traced;
}

TEST(RunCommand, RefusesABufferOfAnotherTypeForACLinkageKernel) {
  const Project project;
  project.write("k.cu", "extern \"C\" __global__ void k(float* x) { x[threadIdx.x] += 1; }");
  for (const std::string command : {"run", "tune --param N=1"}) {
    const std::string launch = "ptxrt " + command + " k.cu k --grid 1 --block 3 ";
    const Outcome wrong = project.run(launch + "inout:f64=x.raw,-", Device::emulator());
    EXPECT_EQ(wrong.status, 2);
    EXPECT_THAT(wrong.err, AllOf(HasSubstr("Buffer<double>"), HasSubstr("(float*)")));
    EXPECT_EQ(project.run(launch + "inout:f32=x.raw,-", Device::emulator()).out, "2\n3\n4\n");
  }
}

}  // namespace
}  // namespace ptxrt::test
