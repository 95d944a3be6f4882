// Long work without the GIL, which Ctrl-C can end.
#pragma once

#include <csignal>
#include <functional>

#include "base/casters.hpp"

namespace ptxrt::python {

/// Throws what a signal's handler raises, such as KeyboardInterrupt. Needs the GIL.
void check_signals();

void run_abandonably(std::function<void()> work);

/// Runs work that cannot be stopped, such as a compile. For the main thread it runs on another,
/// which Ctrl-C leaves to finish alone. So `work` must own all that it uses, and no Python object.
template <class Work>
auto abandonable(Work work) {
  const auto result = std::make_shared<std::optional<decltype(work())>>();
  run_abandonably([result, work = std::move(work)] { result->emplace(work()); });
  return std::move(**result);
}

/// Waits until `is_done` returns true, or Ctrl-C.
void poll_until(const std::function<bool()>& is_done);

/// While this lives, Ctrl-C also ends the kernel that the emulator is running for the main thread.
class EmulatorInterrupt {
 public:
  explicit EmulatorInterrupt(const Context& context);
  EmulatorInterrupt(const EmulatorInterrupt&) = delete;
  EmulatorInterrupt(EmulatorInterrupt&&) = delete;
  EmulatorInterrupt& operator=(const EmulatorInterrupt&) = delete;
  EmulatorInterrupt& operator=(EmulatorInterrupt&&) = delete;
  ~EmulatorInterrupt();

 private:
  std::optional<struct sigaction> replaced_;
};

/// While this lives, the first Ctrl-C is only noted, so that no callback is cut short by it.
class DeferredInterrupt {
 public:
  DeferredInterrupt();
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt(DeferredInterrupt&&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(DeferredInterrupt&&) = delete;
  ~DeferredInterrupt();

  /// Runs the handlers of pending signals first. Needs the GIL.
  [[nodiscard]] bool has_come() const;

 private:
  nb::object restore_;  ///< Puts Python's own handler back; invalid if that was not replaced.
  std::shared_ptr<bool> has_come_ = std::make_shared<bool>(false);
};

}  // namespace ptxrt::python
