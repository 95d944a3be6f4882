#include "compile/ptxas.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "compile/tool.hpp"
#include "compile/toolkit.hpp"
#include "ptxrt/link.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

namespace fs = std::filesystem;
using support::format;

/// Runs a program to its end, with no shell between, and returns all that it printed.
std::string output_of(const fs::path& program, std::vector<std::string> arguments,
                      const support::TemporaryFolder& folder) {
  arguments.insert(arguments.begin(), program.string());
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();

  const fs::path log = folder / "log";
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int problem =
      posix_spawn(&child, program.c_str(), &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) {
    throw Error(ErrorKind::no_compiler, format("cannot run {}: {}", program.string(),
                                               std::generic_category().message(problem)));
  }

  // A host that ignores SIGCHLD leaves no status to read, so success is judged by the output file.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) {
    throw Error(ErrorKind::no_compiler,
                format("{} died of signal {}", program.string(), WTERMSIG(status)));
  }
  return support::read_file(log);
}

CompilerInfo describe_ptxas() {
  const fs::path& path = detail::ptxas_tool().file();
  const std::string banner = output_of(path, {"--version"}, {});
  std::string_view rest =
      std::string_view(banner).substr(std::min(banner.find("release "), banner.size()));
  support::consume(rest, "release ");
  const auto version = Version::parse(support::take_until(rest, ','));
  if (!version)
    throw Error(ErrorKind::no_compiler, format("{} does not tell its version", path.string()));
  return {"ptxas", *version, path, detail::architectures_of(*version)};
}

}  // namespace

detail::Tool& detail::ptxas_tool() {
  static auto* const tool = new Tool(find_toolkit_program("ptxas"), describe_ptxas);
  return *tool;
}

const CompilerInfo& ptxas_info() { return detail::ptxas_tool().info(default_cache()); }

detail::ToolRun detail::run_ptxas(const Image& ptx, std::vector<std::string> flags) {
  const support::TemporaryFolder folder;
  const std::string input = folder / "input.ptx";
  const std::string output = folder / "output.cubin";
  ptx.write(input);
  flags.insert(flags.end(), {input, "-o", output});

  ToolRun run{
      .log = support::replaced(output_of(ptxas_tool().file(), flags, folder), input, ptx.name())};
  if (fs::exists(output)) run.cubin = support::read_file(output);
  run.succeeded = !run.cubin.empty();
  return run;
}

}  // namespace ptxrt
