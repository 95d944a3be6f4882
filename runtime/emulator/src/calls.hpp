// What the entries of the emulator's table are made of.
#pragma once

#include <functional>
#include <memory>

#include "machine.hpp"

namespace ptxrt::emulator {

template <class Body>
CUresult guarded(Body body) noexcept {
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Failure& failure) {
    return log_failure(failure);
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    return log_failure({CUDA_ERROR_UNKNOWN, error.what()});
  }
}

/// Releasing goes ahead after a fault, where a GPU would wait for the end of the process.
enum class AfterFault { fails, works };

/// Runs `body` on the current machine, under its lock.
template <class Body>
CUresult in_context(Body body, AfterFault after_fault = AfterFault::fails) noexcept {
  return guarded([&] {
    Machine* machine = current();
    if (machine == nullptr) throw Failure(CUDA_ERROR_INVALID_CONTEXT, "");
    const std::lock_guard lock(machine->mutex);
    if (machine->fault && after_fault == AfterFault::fails) throw Failure(*machine->fault);
    body(*machine);
  });
}

/// All work is done by the time it is queued, so waiting only reports a fault.
template <class... Ignored>
CUresult report_fault(Ignored... /*handles*/) {
  return in_context([](Machine&) {});
}

/// A launch, a copy or a fill, with all that it needs.
using Operation = std::function<void(Machine&)>;

/// Does it at once, unless the stream is being captured. Called under the machine's lock.
void submit(Machine& machine, CUstream stream, Operation operation);

/// Each fills its part of a table.
void serve_memory(driver::Table& table);
void serve_streams(driver::Table& table);
void serve_graphs(driver::Table& table);

}  // namespace ptxrt::emulator
