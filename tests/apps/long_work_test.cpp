// Progress on a terminal, and what an interruption leaves.
#include <csignal>

#include "apps/cli.hpp"

namespace ptxrt::test {
namespace {

TEST(LongWork, AnInterruptionLeavesTheOldFileAndNothingElse) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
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

TEST(LongWork, TheAssemblerEndsWithTheCommand) {
  for (const std::string signal : {"TERM", "KILL"}) {
    const Shell shell;
    shell.write("k.ptx", ptx_file(".entry k() {}"));
    // This ptxas holds a pipe open for as long as it lives, which is until it is killed.
    permissions(shell.write("cuda/bin/ptxas",
                            "#!/bin/sh\n[ $1 = --version ] && exec echo 'release 12.4,'\n"
                            "exec 9>alive; echo started >&9; exec sleep 100\n"),
                std::filesystem::perms::owner_all);
    const Outcome outcome = shell.run(
        "mkfifo alive; mkdir tmp; TMPDIR=tmp PTXRT_CUDA_HOME=$PWD/cuda ptxrt check k.ptx & "
        "exec 8<alive; read word <&8; echo $word; kill -" +
        signal + " $!; timeout 30 cat <&8; echo $?; ls -A tmp");
    EXPECT_EQ(outcome.out, "started\n0\n") << signal;
  }
}

TEST(LongWork, AWritePastTheLimitOnFilesLeavesNothing) {
  const Shell shell;
  shell.write("k.cu", "__global__ void k(int*) {}");
  shell.write("o.csv", "old");
  const Outcome outcome = shell.run(
      "prlimit --fsize=50000 ptxrt run k.cu k --grid 1 --block 1 out:i32:100000=o.csv >/dev/null; "
      "echo $?; ls -A",
      Device::emulator());
  EXPECT_EQ(outcome.out, "2\nk.cu\no.csv\n");
  EXPECT_THAT(outcome.err, HasSubstr("o.csv: cannot write: File too large"));
  EXPECT_EQ(shell.read("o.csv"), "old");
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
