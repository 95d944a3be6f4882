#include "kernel_output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

namespace ptxrt::cli {

KernelOutputToStderr::KernelOutputToStderr()
    : saved_stdout_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  std::cout.flush();
  if (saved_stdout_ >= 0) dup2(STDERR_FILENO, STDOUT_FILENO);
}

KernelOutputToStderr::~KernelOutputToStderr() {
  if (saved_stdout_ < 0) return;
  static_cast<void>(std::fflush(stdout));
  dup2(saved_stdout_, STDOUT_FILENO);
  close(saved_stdout_);
}

}  // namespace ptxrt::cli
