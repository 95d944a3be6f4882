// `ptxrt emulate`, on programs that were written for CUDA.
#include <cuda.h>

#include <csignal>

#include "apps/cli.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

/// Skips a test whose program this toolkit could not build.
#define REQUIRE_PROGRAM(name)                                                 \
  if (!support::is_file(std::filesystem::path(PTXRT_CUDA_PROGRAMS) / (name))) \
  GTEST_SKIP() << (name) << " was not built"

std::string cuda_program(const std::string& command) {
  return "'" PTXRT_CUDA_PROGRAMS "'/" + command;
}

Outcome emulate(const std::string& command, const std::string& options = "") {
  return Shell().run("ptxrt emulate " + options + " -- " + cuda_program(command));
}

std::string source_of(const char* program) {
  return support::read_file(source_dir() / "tests/runtime/emulator/stand_ins/programs" / program);
}

TEST(Emulate, TheDriversCallsGiveTheResultsThatTheProgramExpects) {
  REQUIRE_PROGRAM("driver_calls");
  const Outcome outcome = emulate("driver_calls");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("cuGraphAddMemFreeNode"));
}

TEST(Emulate, TheRuntimesCallsGiveTheResultsThatTheProgramExpects) {
  REQUIRE_PROGRAM("runtime_calls");
  const Outcome outcome = emulate("runtime_calls");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("cudaFree(values): cudaErrorIllegalAddress"));
  // The sanitizer finds only the launches that are meant to be refused.
  const auto sanitized = emulate("runtime_calls without-the-fault", "--sanitize --json").json();
  EXPECT_EQ(sanitized["status"], 0);
  EXPECT_THAT(
      sanitized["findings"].get<std::vector<std::string>>(),
      AllOf(testing::SizeIs(6), testing::Each(testing::StartsWith("cuLaunchKernelEx failed"))));
}

TEST(Emulate, TheTwoProgramsMakeEveryProvidedCall) {
  const std::string source = source_of("driver_calls.cpp") + source_of("runtime_calls.cu");
  const std::vector<std::string> provided{
#define PTXRT_ENTRY(member, name, ...) #name,
#include "libcuda/entry_points.inc"
#define PTXRT_OWN(body, symbol, ...) #symbol,
#define PTXRT_SAME(member, symbol, ...) #symbol,
#define PTXRT_HAS_VERSION(major) ((major) == 13)
#include "libcudart/entry_points.inc"
  };
  std::vector<std::string> missing;
  for (const std::string& call : provided) {
    if (!support::contains(source, call + "(")) missing.push_back(call);
  }
  // The first is how NVIDIA's own libraries start, and nvcc writes the second.
  EXPECT_THAT(missing, ElementsAre("cuGetExportTable", "__cudaLaunchKernel"));
}

TEST(Emulate, BothProgramsPrintWhatWasRecordedOnAGpu) {
  if (CUDA_VERSION / 1000 != 13) GTEST_SKIP() << "the recordings are of CUDA 13's calls";
  for (const std::string program : {"driver_calls", "runtime_calls"}) {
    REQUIRE_PROGRAM(program);
    const auto recordings = source_dir() / "tests/runtime/emulator/stand_ins/recordings";
    EXPECT_EQ(emulate(program).out, support::read_file(recordings / (program + ".txt")));
  }
}

TEST(EmulateAgainstGpu, BothProgramsPrintWhatTheyDoWithNvidiasLibraries) {
  const auto gpus = Device::all();
  if (gpus.empty() || gpus.front().arch() != Arch(90)) GTEST_SKIP() << "it needs an sm_90 GPU";
  for (const char* program : {"driver_calls", "runtime_calls"}) {
    REQUIRE_PROGRAM(program);
    EXPECT_EQ(Shell().run(cuda_program(program), gpus.front()).out, emulate(program).out);
  }
}

TEST(Emulate, Version12KeepsItsOwnLayoutsAndCodes) {
  const Outcome outcome = emulate("version_12");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, "version 12\nproperties 9 1 77\nprefetch 0 101\nlaunch 0\nlaunch 9\n");
}

TEST(Emulate, RunsCourseworkWholeOrLinked) {
  REQUIRE_PROGRAM("coursework");
  for (const char* program : {"coursework", "coursework_linked"}) {
    for (const char* options : {"", "--sanitize", "--arch sm_86"}) {
      const Outcome outcome = emulate(program, options);
      EXPECT_EQ(outcome.out + outcome.err, "right\n") << program << options;
      EXPECT_EQ(outcome.status, 0);
    }
  }
}

TEST(Emulate, RunsTheNewestCodeThatHasPtx) {
  REQUIRE_PROGRAM("architectures");
  EXPECT_EQ(emulate("architectures").out, "900\n");
  EXPECT_EQ(emulate("architectures", "--arch sm_86").out, "800\n");
  EXPECT_EQ(emulate("architectures", "--arch sm_75").out, "750\n");
}

TEST(Emulate, RefusesOnlyTheKernelsThatUseDynamicParallelism) {
  REQUIRE_PROGRAM("dynamic_parallelism");
  const Outcome outcome = emulate("dynamic_parallelism", "--sanitize");
  EXPECT_EQ(outcome.out, "800\n");
  EXPECT_THAT(outcome.err, HasSubstr("does not support dynamic parallelism"));
  EXPECT_EQ(outcome.status, 1);
}

TEST(Emulate, AFindingReachesEveryRunAboveIt) {
  REQUIRE_PROGRAM("coursework");
  const Outcome outcome = Shell().run(
      "mkdir t; TMPDIR=t ptxrt emulate --sanitize -- sh -c \"cd /; TMPDIR=/tmp ptxrt emulate "
      "--sanitize -- " +
      cuda_program("coursework race; true\""));
  EXPECT_EQ(outcome.status, 1) << outcome;
}

TEST(Emulate, TheSanitizerNamesTheLineAndFailsTheRun) {
  REQUIRE_PROGRAM("coursework");
  const Outcome race = emulate("coursework race", "--sanitize");
  EXPECT_EQ(race.status, 1);
  EXPECT_THAT(race.err, AllOf(HasSubstr("a race in shared memory"), HasSubstr("coursework.cu:21"),
                              Not(HasSubstr("-lineinfo"))));
  EXPECT_THAT(emulate("coursework_linked race", "--sanitize").err, HasSubstr("nvcc -lineinfo"));

  const Outcome in_child = Shell().run("ptxrt emulate --json --sanitize -- sh -c \"" +
                                       cuda_program("coursework overrun; exit 5\""));
  EXPECT_EQ(in_child.status, 1);
  EXPECT_EQ(in_child.json()["status"], 5);
  ASSERT_EQ(in_child.json()["findings"].size(), 1) << in_child;
  EXPECT_THAT(in_child.json()["findings"][0].get<std::string>(), HasSubstr("coursework.cu:32"));
  EXPECT_THAT(in_child.err, HasSubstr("wrong\n"));
}

TEST(Emulate, TheSanitizerFindsAnEarlyReadAndPassesOtherSignalsOn) {
  REQUIRE_PROGRAM("coursework");
  const Outcome early = emulate("coursework early", "--sanitize");
  EXPECT_EQ(early.status, 1);
  EXPECT_EQ(early.out, "40\nright\n");
  EXPECT_THAT(early.err, HasSubstr("has not waited for a copy on the default stream"));
  const Outcome crash = emulate("coursework crash", "--sanitize");
  EXPECT_NE(crash.status, 0);
  EXPECT_EQ(crash.out, "");
  EXPECT_THAT(crash.err, Not(HasSubstr("a missing wait")));
}

TEST(Emulate, TellsOfErrorsThatTheProgramIgnores) {
  REQUIRE_PROGRAM("coursework");
  EXPECT_THAT(emulate("coursework overrun").err,
              AllOf(HasSubstr("a kernel faulted: factor_column"),
                    HasSubstr("of an allocation of 12800 bytes")));
  EXPECT_EQ(emulate("coursework block").err,
            "ptxrt: cuLaunchKernelEx failed: block.x is 4096, but must be 1 to 1024\n");
  const Outcome outcome = emulate("coursework ipc");
  EXPECT_EQ(outcome.out, "cudaErrorNotSupported\nright\n");
  EXPECT_EQ(outcome.err, "ptxrt: the emulator does not provide cudaIpcGetMemHandle\n");
}

TEST(Emulate, HasPerThreadStreamsAndChecksTheBranchesOfAGraph) {
  REQUIRE_PROGRAM("branches");
  const Outcome apart = emulate("branches apart", "--sanitize");
  EXPECT_EQ(apart.out + apart.err, "cudaSuccess 1 2 3 4");
  const Outcome together = emulate("branches", "--sanitize");
  EXPECT_EQ(together.status, 1);
  EXPECT_THAT(together.err,
              AllOf(HasSubstr("a missing wait"), HasSubstr("on branch 2 of a graph")));
}

TEST(Emulate, NamesTheFlagForAProgramThatItCannotRun) {
  REQUIRE_PROGRAM("static_runtime");
  const auto expect_refusal = [](const Outcome& outcome, const char* remedy) {
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(remedy));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 2) << outcome.err;
  };
  expect_refusal(emulate("static_runtime"), "nvcc -cudart shared");
  expect_refusal(emulate("without_ptx"), "-gencode arch=compute_90,code=compute_90");
  expect_refusal(emulate("coursework_linked", "--arch sm_75"), "run it with --arch sm_80");
  REQUIRE_PROGRAM("uses_cublas");
  expect_refusal(emulate("uses_cublas"), "the program uses libcublas");
}

TEST(Emulate, PassesOnArgumentsStreamsAndTheExitStatus) {
  for (const std::string options : {"", "--sanitize"}) {
    const Outcome outcome =
        Shell().run("echo in | ptxrt emulate " + options +
                    R"( -- sh -c 'cat; printf "[%s]" "$@"; echo err >&2; exit 42' sh )"
                    R"(--json --arch=1 '' 'a b' '[c,d]' '[]' %% ++ '{}' -- --distributed)");
    EXPECT_EQ(outcome.out,
              "in\n[--json][--arch=1][][a b][[c,d]][[]][%%][++][{}][--][--distributed]");
    EXPECT_EQ(outcome.err, "err\n");
    EXPECT_EQ(outcome.status, 42);
    EXPECT_EQ(Shell().run("env --ignore-signal=CHLD ptxrt emulate " + options + " -- false").status,
              1);
  }
}

TEST(Emulate, PassesOnSignalsBothWays) {
  for (const std::string options : {"", "--sanitize"}) {
    const std::string start = "ptxrt emulate " + options + " -- sh -c ";
    const Outcome trapped = Shell().run("mkfifo ready; " + start +
                                        "'trap \"exit 7\" TERM; echo >ready; while :; do sleep "
                                        "0.01; done' & read line <ready; kill $!; wait $!");
    EXPECT_EQ(trapped.status, 7) << options;
    EXPECT_EQ(Shell().run(start + "'kill -USR2 $$'; echo $?").out,
              std::to_string(128 + SIGUSR2) + "\n");
  }
}

TEST(Emulate, RefusesWhatItCannotStart) {
  const Shell shell;
  shell.expect_refusal("ptxrt emulate", "program is required");
  shell.expect_refusal("ptxrt emulate true --sanitize", "put -- before the program");
  shell.expect_refusal("ptxrt emulate --arch sm_12 -- true", "sm_12");
  shell.expect_refusal("ptxrt emulate -- ./none", "./none: cannot start the program: No such file");
  shell.expect_refusal("cp /bin/true here; ptxrt emulate --sanitize -- here", "write ./here");
}

TEST(Emulate, PtxrtsOwnProgramsTakeTheStandInForTheEmulator) {
  const Shell shell;
  const Outcome devices = shell.run("ptxrt emulate -- ptxrt devices --json");
  EXPECT_EQ(devices.json()["devices"][0]["arch"], "sm_90") << devices;
  const Outcome product = shell.run("ptxrt emulate --sanitize -- ptxrt matmul --device 0");
  EXPECT_EQ(product.status, 0) << product;
  EXPECT_THAT(product.out, HasSubstr("correct"));
}

}  // namespace
}  // namespace ptxrt::test
