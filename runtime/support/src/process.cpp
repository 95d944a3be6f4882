#include "support/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt::support {
namespace {

/// What a child needs between vfork() and exec, where it may only make system calls.
struct ChildSetup {
  std::vector<char*> arguments{};
  std::vector<char*> environment{};
  std::vector<int> inherited{};
  int log = -1;
  pid_t parent = getpid();
  volatile int exec_error = 0;  ///< Written by the child, which shares this memory until exec.
};

[[noreturn]] void exec_child(ChildSetup& setup) {
  // The parent's handlers must not run here. SIGXFSZ must not stay ignored either: ptxas would take
  // no notice of the failed write.
  for (int number = 1; number < NSIG; ++number) {
    if (std::signal(number, SIG_DFL) == SIG_IGN && number != SIGXFSZ)
      static_cast<void>(std::signal(number, SIG_IGN));
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(setup.log, STDOUT_FILENO);
  dup2(setup.log, STDERR_FILENO);
  for (const int descriptor : setup.inherited) fcntl(descriptor, F_SETFD, 0);
  if (getppid() == setup.parent)
    execve(setup.arguments.front(), setup.arguments.data(), setup.environment.data());
  setup.exec_error = errno;
  _exit(127);
}

/// Starts the child with vfork(). posix_spawn() could not make the child die with its parent.
[[gnu::noinline]] pid_t start_child(ChildSetup& setup) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = vfork();
  if (child == 0) exec_child(setup);
  if (child < 0) setup.exec_error = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return child;
}

}  // namespace

std::string run_program(const std::filesystem::path& program, std::vector<std::string> arguments,
                        const std::vector<const MemoryFile*>& files,
                        const std::filesystem::path& temporary_folder) {
  const MemoryFile log;
  ChildSetup setup{.log = log.descriptor()};
  arguments.insert(arguments.begin(), program.string());
  for (std::string& argument : arguments) setup.arguments.push_back(argument.data());
  setup.arguments.push_back(nullptr);
  for (const MemoryFile* file : files) setup.inherited.push_back(file->descriptor());

  std::string own_tmpdir = "TMPDIR=" + temporary_folder.string();
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    if (temporary_folder.empty() || !std::string_view(*variable).starts_with("TMPDIR="))
      setup.environment.push_back(*variable);
  }
  if (!temporary_folder.empty()) setup.environment.push_back(own_tmpdir.data());
  setup.environment.push_back(nullptr);

  const pid_t child = start_child(setup);
  // A host that ignores SIGCHLD leaves no status to read, so callers judge success by the output.
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (const int error = setup.exec_error; error != 0) {
    throw Error(ErrorKind::no_compiler, format("cannot run {}: {}", program.string(),
                                               std::generic_category().message(error)));
  }
  if (WIFSIGNALED(status)) {
    throw Error(ErrorKind::no_compiler, format("{} died of signal {}: {}", program.string(),
                                               WTERMSIG(status), strsignal(WTERMSIG(status))));
  }
  return log.read();
}

}  // namespace ptxrt::support
