#include "other_program.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "interrupt.hpp"
#include "ptxrt/error.hpp"
#include "support/descriptor.hpp"
#include "support/format.hpp"

namespace ptxrt::cli {
namespace {

constinit std::atomic<pid_t> supervised_child = 0;

std::vector<char*> argument_vector(std::vector<std::string>& command) {
  std::vector<char*> arguments;
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  return arguments;
}

/// Returns only if the program does not start, with errno.
int execute(const std::vector<char*>& arguments) {
  static_cast<void>(std::signal(SIGXFSZ, SIG_DFL));  // The ptxrt command ignores it.
  execvp(arguments.front(), arguments.data());
  return errno;
}

[[noreturn]] void refuse_to_start(const std::string& program, int error) {
  const bool is_here = error == ENOENT && program.find('/') == std::string::npos &&
                       access(program.c_str(), X_OK) == 0;
  throw InputError(
      program, 0,
      support::format("cannot start the program: {}{}", std::strerror(error),
                      is_here ? "; for the one in this folder, write ./" + program : ""));
}

/// A terminal's signals go to the child by themselves, since it is in this process's group.
void pass_on_signal(int signal, siginfo_t* info, void* /*context*/) {
  const pid_t child = supervised_child;
  if (child != 0 && info->si_code <= SI_USER && info->si_pid != child) kill(child, signal);
}

void pass_on_signals() {
  struct sigaction action {};
  action.sa_sigaction = pass_on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2})
    sigaction(signal, &action, nullptr);
}

}  // namespace

void replace_process(std::vector<std::string> command) {
  refuse_to_start(command.front(), execute(argument_vector(command)));
}

Ending run_as_child(std::vector<std::string> command, Stdout output) {
  const std::vector<char*> arguments = argument_vector(command);
  std::array<int, 2> ends{};  // The child writes errno here if it cannot start the program.
  if (pipe2(ends.data(), O_CLOEXEC) != 0) refuse_to_start(command.front(), errno);
  const support::Descriptor failures(ends[0]);
  // If SIGCHLD is ignored, the system drops the child's status.
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child == 0) {
    static_cast<void>(std::signal(SIGCHLD, on_child));
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (output == Stdout::to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
    const int error = execute(arguments);
    std::_Exit(write(ends[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  int error = child < 0 ? errno : 0;
  close(ends[1]);
  if (child < 0) refuse_to_start(command.front(), error);

  supervised_child = child;
  pass_on_signals();
  const bool has_failed = read(failures.get(), &error, sizeof error) > 0;
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  supervised_child = 0;
  if (has_failed) refuse_to_start(command.front(), error);
  if (WIFSIGNALED(status)) return {128 + WTERMSIG(status), WTERMSIG(status)};
  return {WEXITSTATUS(status), 0};
}

void die_like_child(int signal) {
  prctl(PR_SET_DUMPABLE, 0);
  die_by(signal);
}

}  // namespace ptxrt::cli
