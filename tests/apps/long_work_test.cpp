// Progress on a terminal, and what an interruption leaves.
#include <csignal>

#include "apps/cli.hpp"

namespace ptxrt::test {
namespace {

TEST(LongWork, AnInterruptionLeavesTheOldFileAndNothingElse) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const Shell shell;
    shell.write("u.raw", "old");
    // The single block takes minutes. The signal comes once the output has been begun.
    const Outcome outcome = shell.run(
        "env --default-signal ptxrt cholesky --size 1500 --kernel single-block -o u.raw >/dev/null "
        "&"
        "while kill -0 $! && ! ls -A | grep -q tmp; do sleep 0.01; done;"
        "kill -" +
            std::to_string(signal) + " $!; wait $!; echo $?; ls -A",
        Device::emulator());
    EXPECT_EQ(outcome.out, std::to_string(128 + signal) + "\nu.raw\n");
    EXPECT_EQ(shell.read("u.raw"), "old");
  }
}

TEST(LongWork, ShowsProgressOnATerminalAlone) {
  const Shell shell;
  // The input ends once the line has shown, and the rest of the work is short.
  const Outcome terminal = shell.run(
      "mkfifo a.raw; (exec >a.raw; timeout 60 sh -c 'until grep -qs reading seen; do sleep 0.05; "
      "done';"
      "echo '1 1'; echo 4) & TERM=xterm script -qfec 'ptxrt cholesky -i a.raw' seen </dev/null",
      Device::emulator());
  EXPECT_EQ(terminal.status, 0) << terminal;
  EXPECT_THAT(terminal.out, testing::ContainsRegex("reading a.raw: [0-9]+ s\r\r\033\\[K"));

  const Outcome piped =
      shell.run("(sleep 1; echo '1 1'; echo 4) | ptxrt cholesky -i /dev/stdin", Device::emulator());
  EXPECT_EQ(piped.status, 0);
  EXPECT_EQ(piped.err, "");
}

}  // namespace
}  // namespace ptxrt::test
