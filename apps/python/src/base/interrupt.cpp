#include "base/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <thread>

#include "ptxrt/emulator_interrupt.hpp"

namespace ptxrt::python {
namespace {

using namespace std::chrono_literals;

constexpr auto signal_interval = 20ms;

constinit std::atomic<int> running_workers = 0;

/// Python handles signals on its main thread alone.
bool is_main_thread() { return gettid() == getpid(); }

/// False if the program has its own handler, which may mean to carry on.
bool ctrl_c_raises_here() {
  if (!is_main_thread()) return false;
  const nb::module_ signal = nb::module_::import_("signal");
  return signal.attr("getsignal")(SIGINT).is(signal.attr("default_int_handler"));
}

/// Static destructors would pull a compiler's state from under a worker that was abandoned.
void exit_without_destructors(int status, void* /*unused*/) {
  if (running_workers == 0) return;
  static_cast<void>(std::fflush(nullptr));
  _exit(status);
}

void on_interrupt(int number) {
  interrupt_emulator();
  PyErr_SetInterruptEx(number);
}

}  // namespace

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void run_abandonably(std::function<void()> work) {
  if (!is_main_thread()) {
    const nb::gil_scoped_release unlocked;
    return work();
  }
  std::packaged_task<void()> task([work = std::move(work)] { work(); });
  std::future<void> outcome = task.get_future();
  std::thread worker([task = std::move(task)]() mutable {
    task();
    task = {};
    --running_workers;
  });
  ++running_workers;
  const auto has_ended = [&] {
    const nb::gil_scoped_release unlocked;
    if (outcome.wait_for(signal_interval) != std::future_status::ready) return false;
    worker.join();
    return true;
  };
  while (!has_ended()) {
    if (PyErr_CheckSignals() == 0) continue;
    worker.detach();
    on_exit(exit_without_destructors, nullptr);
    throw nb::python_error();
  }
  outcome.get();
}

void poll_until(const std::function<bool()>& is_done) {
  // The first interval spins, as CUDA's own waits do, so that a short wait ends promptly.
  for (bool spins = true;; spins = false) {
    {
      const nb::gil_scoped_release unlocked;
      const auto end = std::chrono::steady_clock::now() + signal_interval;
      while (std::chrono::steady_clock::now() < end) {
        if (is_done()) return;
        if (!spins) std::this_thread::sleep_for(50us);
      }
    }
    check_signals();
  }
}

EmulatorInterrupt::EmulatorInterrupt(const Context& context) {
  if (!context.device().is_emulated() || !ctrl_c_raises_here()) return;
  struct sigaction action {};
  action.sa_handler = on_interrupt;
  sigaction(SIGINT, &action, &replaced_.emplace());
}

EmulatorInterrupt::~EmulatorInterrupt() {
  if (replaced_) sigaction(SIGINT, &*replaced_, nullptr);
}

DeferredInterrupt::DeferredInterrupt() {
  if (!ctrl_c_raises_here()) return;
  const nb::module_ signal = nb::module_::import_("signal");
  restore_ =
      nb::module_::import_("functools")
          .attr("partial")(signal.attr("signal"), SIGINT, signal.attr("default_int_handler"));
  const auto note = [restore = restore_, has_come = has_come_](nb::handle, nb::handle) {
    *has_come = true;
    restore();
  };
  signal.attr("signal")(SIGINT, nb::cpp_function(note, "number"_a, "frame"_a.none()));
}

DeferredInterrupt::~DeferredInterrupt() {
  if (restore_ && !nb::steal(PyObject_CallNoArgs(restore_.ptr()))) PyErr_WriteUnraisable(nullptr);
}

bool DeferredInterrupt::has_come() const {
  check_signals();
  return *has_come_;
}

}  // namespace ptxrt::python
