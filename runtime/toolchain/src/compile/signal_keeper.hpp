#pragma once

#include <future>

namespace ptxrt::detail {

/// Keeps the host's handlers of SIGINT and SIGTERM in place while a library runs. NVRTC replaces
/// them during a compile, with one that ends the process with status 4. Nothing can prevent that,
/// so a thread undoes it within a millisecond. A host without handlers pays nothing.
class SignalKeeper {
 public:
  /// `function` is any function of the library.
  explicit SignalKeeper(const void* function);
  SignalKeeper(const SignalKeeper&) = delete;
  SignalKeeper(SignalKeeper&&) = delete;
  SignalKeeper& operator=(const SignalKeeper&) = delete;
  SignalKeeper& operator=(SignalKeeper&&) = delete;
  ~SignalKeeper();

 private:
  std::promise<void> end_;
  std::future<void> watcher_;
};

}  // namespace ptxrt::detail
