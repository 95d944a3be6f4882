#pragma once

namespace ptxrt::cli {

/// While this lives, what kernels print goes to stderr. The driver writes it straight to the
/// process's stdout, so the descriptor itself is redirected. Synchronize the context before the end
/// of the scope: that is when the driver writes.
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
