#pragma once

namespace ptxrt::cli {

/// Redirects the output of device-side printf to stderr, until it is destroyed. The driver writes
/// straight to the process's stdout, so the file descriptor itself is redirected. Synchronise the
/// context before the scope ends: the driver flushes its printf buffer then.
class KernelOutputToStderr {
 public:
  KernelOutputToStderr();
  KernelOutputToStderr(const KernelOutputToStderr&) = delete;
  KernelOutputToStderr(KernelOutputToStderr&&) = delete;
  KernelOutputToStderr& operator=(const KernelOutputToStderr&) = delete;
  KernelOutputToStderr& operator=(KernelOutputToStderr&&) = delete;
  ~KernelOutputToStderr();

 private:
  int saved_stdout_;
};

}  // namespace ptxrt::cli
