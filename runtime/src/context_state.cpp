#include "context_state.hpp"

#include "logging.hpp"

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

ContextState::ContextState(DeviceState& device) : device_(device), driver_(*device.driver) {
  driver::call(driver_, driver_.retain_primary, &handle_, device.handle);
  try {
    log(LogLevel::debug, "retained the primary context of {}", device.properties.name);
    call(&driver::Table::stream_create, &default_stream_, CU_STREAM_DEFAULT);
  } catch (...) {
    release();
    throw;
  }
}

ContextState::~ContextState() { release(); }

/// These two cannot be Owned, since what is Owned holds its context.
void ContextState::release() noexcept {
  if (default_stream_ != nullptr) {
    note_release(try_call(&driver::Table::stream_destroy, default_stream_),
                 driver_.stream_destroy.symbol);
  }
  note_release(driver_.release_primary(device_.handle), driver_.release_primary.symbol);
}

void ContextState::fail(CUresult result, std::string_view action) const {
  driver::throw_result(driver_, result, action);
}

void ContextState::note_release(CUresult result, const char* symbol) const noexcept {
  // After a fault or at exit the driver has already given everything up.
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED || driver::is_fault(result)) {
    return;
  }
  try {
    log(LogLevel::warning, "{} failed: {}", symbol, driver::describe(driver_, result));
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
