#include "context/context_state.hpp"

#include "support/logging.hpp"

namespace ptxrt::detail {

std::shared_ptr<ContextState> ContextState::primary(DeviceState& device) {
  const std::lock_guard lock(device.mutex);
  auto state = device.primary.lock();
  if (!state) {
    state = std::make_shared<ContextState>(device);
    device.primary = state;
  }
  return state;
}

std::shared_ptr<ContextState> ContextState::borrow(const driver::Table& table, CUcontext handle) {
  CUdevice ordinal = 0;
  driver::call(table, table.push_current, handle);
  const CUresult asked = table.current_device(&ordinal);
  driver::call(table, table.pop_current, &handle);
  if (asked != CUDA_SUCCESS) driver::throw_result(table, asked, "borrowing a context");
  DeviceState& device = *Access::state(open_device(table, ordinal));

  // Only a retain gives the primary context's handle, and that would start an inactive context.
  unsigned flags = 0;
  int active = 0;
  driver::call(table, table.primary_state, ordinal, &flags, &active);
  if (active != 0) {
    if (auto state = primary(device); state->handle() == handle) return state;
  }

  const std::lock_guard lock(device.mutex);
  std::erase_if(device.borrowed, [](const auto& known) { return known.second.expired(); });
  auto state = device.borrowed[handle].lock();
  if (!state) device.borrowed[handle] = state = std::make_shared<ContextState>(device, handle);
  return state;
}

ContextState::ContextState(DeviceState& device, CUcontext borrowed)
    : device_(device), driver_(*device.driver), retained_(borrowed == nullptr), handle_(borrowed) {
  if (retained_) driver::call(driver_, driver_.retain_primary, &handle_, device.handle);
  try {
    support::log(LogLevel::debug, "{} context of {}",
                 retained_ ? "retained the primary" : "borrowed a", device.properties.name);
    call(&driver::Table::stream_create, &default_stream_, CU_STREAM_DEFAULT, 0);
  } catch (...) {
    close();
    throw;
  }
}

ContextState::~ContextState() { close(); }

/// Releases the default stream and the primary context. They cannot be Owned objects, since an
/// Owned holds a reference to its context.
void ContextState::close() noexcept {
  // Nothing can wait for this context's work once it is gone.
  if (borrows_memory_ || host_functions_.any()) wait_for_idle();
  flush_releases();
  if (default_stream_ != nullptr) release(&driver::Table::stream_destroy, default_stream_);
  if (!retained_ || driver_.forked) return;
  const driver::RelaxedCapture relaxed(driver_);
  note_release(driver_.release_primary(device_.handle), driver_.release_primary.symbol);
}

void ContextState::flush_releases() const noexcept {
  if (!support::forked_unsafely()) deferred_.flush([this] { wait_for_borrowers(); });
}

void ContextState::lend_memory_to(ContextState& borrower) {
  borrower.borrows_memory_ = true;
  const std::weak_ptr<ContextState> added = borrower.weak_from_this();
  const std::lock_guard lock(borrowers_mutex_);
  std::erase_if(borrowers_, [&](const std::weak_ptr<ContextState>& known) {
    return known.expired() || (!known.owner_before(added) && !added.owner_before(known));
  });
  borrowers_.push_back(added);
}

void ContextState::wait_for_borrowers() const {
  std::unique_lock lock(borrowers_mutex_);
  const auto borrowers = borrowers_;
  lock.unlock();
  for (const auto& borrower : borrowers) {
    if (const auto alive = borrower.lock()) alive->wait_for_idle();
  }
}

void ContextState::wait_for_idle() const noexcept {
  const driver::RelaxedCapture relaxed(driver_);
  void* byte = nullptr;  // Freeing pinned memory waits for the context.
  if (call_in_context(&driver::Table::allocate_pinned, &byte, std::size_t{1}, 0U) == CUDA_SUCCESS)
    release(&driver::Table::free_pinned, byte);
}

void ContextState::fail(CUresult result, std::string_view action) const {
  if (!driver::is_fault(result)) driver::throw_result(driver_, result, action);
  const bool first = note_fault(result);
  throw DriverError(
      ErrorKind::fault,
      support::format("{}{}\n  the context cannot be used again{}",
                      first ? "" : support::format("{} failed, because earlier ", action),
                      faults_.first().value(),
                      capabilities().recovers_from_faults ? "" : " until the process restarts"),
      result);
}

bool ContextState::note_fault(CUresult result) const {
  return faults_.note_fault("a kernel faulted: " + driver::describe(driver_, result) +
                            driver::logged_details(driver_, result));
}

void ContextState::require_no_capture() const {
  if (captures_.of_this_thread() == nullptr) return;
  throw Error(ErrorKind::usage,
              "cannot wait for the device while capturing a graph: nothing runs until the graph is "
              "launched");
}

std::shared_ptr<Recorder> ContextState::recorder() {
  if (!profiled_) return nullptr;
  const std::lock_guard lock(recorder_mutex_);
  return recorder_.lock();
}

void ContextState::set_recorder(const std::shared_ptr<Recorder>& recorder) {
  const std::lock_guard lock(recorder_mutex_);
  if (recorder && profiled_) throw Error(ErrorKind::usage, "the context has a Profiler already");
  recorder_ = recorder;
  profiled_ = recorder != nullptr;
}

void ContextState::note_release(CUresult result, const char* symbol) const noexcept {
  // After a fault, a fork or a shutdown, the driver has already released everything.
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED || driver_.forked) return;
  try {
    if (driver::is_fault(result)) {
      note_fault(result);
    } else if (!faults_.first()) {
      support::log(LogLevel::warning, "{} failed: {}", symbol, driver::describe(driver_, result));
    }
  } catch (const std::exception&) {
    // There is no memory even for the message.
  }
}

void ContextState::refuse_foreign(const ContextState& other, std::string_view what) const {
  throw Error(ErrorKind::usage,
              support::format("{} belongs to a context on {}, but is used with one on {}", what,
                              to_string(other.device()), to_string(device())));
}

}  // namespace ptxrt::detail
