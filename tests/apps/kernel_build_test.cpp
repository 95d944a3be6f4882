// The steps by which the build compiles ptxrt's own kernels.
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

TEST(KernelWarnings, CanFailTheBuildEvenFromTheCache) {
  const Shell shell;
  shell.write("k.cu", "__global__ void k() { int unused; }");
  const std::string embed = "ptxrt-embed --source=k.cu --header=k_kernels.hpp";
  EXPECT_EQ(shell.run(embed).status, 0);
  const Outcome strict = shell.run(embed + " --warnings-are-errors");
  EXPECT_EQ(strict.status, 1);
  EXPECT_THAT(strict.err, AllOf(HasSubstr("\"unused\""), HasSubstr("treats as errors")));
}

}  // namespace
}  // namespace ptxrt::test
