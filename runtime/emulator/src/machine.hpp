#pragma once

#include <chrono>
#include <list>

#include "failure.hpp"
#include "launch.hpp"
#include "support/fork.hpp"

namespace ptxrt::emulator {

/// An emulated device together with its primary context. Work runs at once, in the thread that
/// queues it and under the machine's lock, which is one of the orders that streams allow.
struct Machine {
  explicit Machine(const Model& stands_for) : model(stands_for), memory(model.sanitize) {}

  const Model model;
  support::Mutex mutex;
  int references = 0;
  std::optional<Failure> fault;  ///< As on a GPU, it fails every later call on the context.
  GlobalMemory memory;
  std::list<Module> modules;
};

/// The machine of a CUdevice. Throws a Failure if there is none.
Machine& machine_of(CUdevice device);

/// The calling thread's stack of contexts.
void push_current(Machine* machine);
Machine* pop_current();
Machine* current();

/// Keeps a failure's message for the calling thread, and returns its code.
CUresult log_failure(const Failure& failure);

/// The calling thread's last failure, as a driver logs one.
std::string_view failure_log();

}  // namespace ptxrt::emulator
