#include "apps/cli.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "support/format.hpp"

namespace ptxrt::test {

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  return out << "exit status " << outcome.status << "\n" << outcome.out << outcome.err;
}

Outcome Shell::run(const std::string& command, const std::optional<Device>& device) const {
  const ScratchFolder streams;
  std::string setting = "export CUDA_VISIBLE_DEVICES=; unset PTXRT_DEVICE";
  if (device)
    setting = device->is_emulated() ? "export PTXRT_DEVICE=emulator" : "export PTXRT_DEVICE=0";
  const auto programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const auto script = support::format(
      "cd '{0}'; export PATH='{1}':$PATH PTXRT_CACHE_DIR='{5}'; {2}; ({3}) >'{4}/out' 2>'{4}/err'",
      path().string(), programs.string(), setting, command, streams.path().string(),
      cache().string());
  const int status = std::system(script.c_str());
  return {WEXITSTATUS(status), streams.read("out"), streams.read("err")};
}

void Shell::expect_refusal(const std::string& command, const std::string& cause) const {
  const Outcome outcome = run(command, Device::emulator());
  EXPECT_EQ(outcome.status, 2) << command;
  EXPECT_THAT(outcome.err, HasSubstr(cause)) << command;
  // In the tuner's forked worker, LeakSanitizer adds a line about the parent's signal thread.
  const bool has_notice = outcome.err.find("was not suspended") != std::string::npos;
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), has_notice ? 2 : 1) << outcome;
}

}  // namespace ptxrt::test
