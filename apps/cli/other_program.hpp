// Running a user's program as if the shell had started it: with this process's streams and
// environment, and found on the PATH. Each function throws an Error if the program does not start.
#pragma once

#include <string>
#include <vector>

namespace ptxrt::cli {

[[noreturn]] void replace_process(std::vector<std::string> command);

struct Ending {
  int status;  ///< As a shell gives it: 128 + `signal` after a signal.
  int signal;  ///< The one that ended the program, or 0.
};

enum class Stdout { kept, to_stderr };

/// Waits for the program, and passes on the signals that other processes send to this one.
Ending run_as_child(std::vector<std::string> command, Stdout output);

/// Ends this process by a child's signal, without a core dump of its own.
[[noreturn]] void die_like_child(int signal);

}  // namespace ptxrt::cli
