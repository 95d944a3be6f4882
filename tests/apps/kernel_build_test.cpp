// The steps by which a build compiles and embeds kernels.
#include "cli.hpp"

namespace ptxrt::test {
namespace {

TEST(KernelScope, LastsOnlyUntilABuildWithoutOne) {
  const Shell shell;
  const auto scope_after = [&](const std::string& asked) {
    const std::string script = source_dir() / "cmake/KernelScope.cmake";
    const Outcome outcome = shell.run("PTXRT_KERNEL_SCOPE='" + asked +
                                      "' cmake -Dscope_file=scope.txt -P '" + script + "'");
    EXPECT_EQ(outcome.status, 0) << outcome;
    return shell.read("scope.txt");
  };
  EXPECT_EQ(scope_after("none"), "none");
  EXPECT_EQ(scope_after("80;90"), "80;90");
  EXPECT_EQ(scope_after(""), "all");
  EXPECT_EQ(scope_after("90"), "all");
}

TEST(QuickBuild, NeverTakesBackWhatABuildHasAdded) {
  const Shell shell;
  shell.write("scope.txt", "90");
  const auto build = [&](const std::string& kind) {
    const std::string script = source_dir() / "cmake/QuickBuild.cmake";
    const Outcome outcome =
        shell.run("PTXRT_QUICK_BUILD='" + kind + "' cmake -Dfolder=. -Dscope_file=scope.txt -P '" +
                  script + "'");
    EXPECT_EQ(outcome.status, 0) << outcome;
  };
  build("without-emulator");
  EXPECT_THAT(shell.read("left_out.rsp"), HasSubstr("-DPTXRT_LEFT_OUT"));
  build("with-emulator");
  build("without-emulator");
  EXPECT_EQ(shell.read("left_out.rsp"), "");
  EXPECT_THAT(shell.read("unoptimised.rsp"), HasSubstr("-O0"));
  shell.write("scope.txt", "all");
  build("without-emulator");
  EXPECT_EQ(shell.read("unoptimised.rsp"), "");
}

TEST(KernelWarnings, CanFailTheBuildEvenFromTheCache) {
  const Shell shell;
  shell.write("k.cu", "__global__ void k() { int unused; }");
  const std::string embed = "ptxrt-embed --source=k.cu --header=k_kernels.hpp";
  EXPECT_EQ(shell.run(embed).status, 0);
  const Outcome strict = shell.run(embed + " --warnings-are-errors");
  EXPECT_EQ(strict.status, 1);
  EXPECT_THAT(strict.err, AllOf(HasSubstr("\"unused\""), HasSubstr("treats as errors")));
}

TEST(EmbeddedTuning, MustHaveAWinnerForTheCodeIfOnlyWinnersAreBuilt) {
  const Shell shell;
  shell.write("k.cu", "__global__ void k() {}");
  shell.write("tuning.json", "{}");
  const auto expect = [&](const std::string& options, int status, const std::string& message) {
    const Outcome outcome =
        shell.run("ptxrt-embed --source=k.cu --header=k_kernels.hpp --variant=STEP=1 " + options);
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  };
  const std::string stale = "--tuning=tuning.json --winner=0123 --winner-value=STEP=1";
  expect("--winners-only", 1, "WINNERS_ONLY needs TUNING");
  expect(stale, 0, "warning: tuning.json has no winner for k.cu");
  expect(stale + " --winners-only", 1, "tune again");
  expect("--tuning=tuning.json --winner= --winner-value=STEP=2 --winners-only", 1,
         "none of the VARIANTS");
}

}  // namespace
}  // namespace ptxrt::test
