#include "ptxrt/stream.hpp"

#include "context/context_state.hpp"

namespace ptxrt {
namespace {

using driver::Table;

bool is_ready(const detail::ContextState& context, CUresult query) {
  if (query == CUDA_ERROR_NOT_READY) return false;
  context.check(query, "asking whether work is done");
  return true;
}

}  // namespace

detail::ContextState& Stream::context() const {
  if (!state_) {
    throw Error(ErrorKind::usage,
                "this Stream belongs to no context: get one from Context::default_stream() or "
                "Context::create_stream()");
  }
  return *state_;
}

void Stream::synchronize() const {
  context().require_no_capture();
  context().call(&Table::stream_synchronize, handle_);
  context().host_functions().finish();
}

bool Stream::is_done() const {
  return is_ready(context(), context().try_call(&Table::stream_query, handle_));
}

void Stream::wait(const Event& event) const {
  // A stream may wait for another GPU's event, but not for one of another driver.
  const auto& theirs = *detail::Access::state(event);
  if (&theirs.driver() != &context().driver()) context().require_own(&theirs, "the event");
  context().call(&Table::stream_wait, context().resolve(*this), event.native(), 0U);
}

void Event::record(const Stream& stream) const {
  state_->call(&Table::event_record, handle_, state_->resolve(stream));
}

void Event::synchronize() const {
  state_->call(&Table::event_synchronize, handle_);
  state_->host_functions().finish();
}

bool Event::is_done() const {
  return is_ready(*state_, state_->try_call(&Table::event_query, handle_));
}

double Event::elapsed_ms_since(const Event& start) const {
  state_->require_own(start.state_.get(), "the starting event");
  start.synchronize();
  synchronize();
  float elapsed_ms = 0;
  const CUresult result =
      state_->try_call(&Table::event_elapsed, &elapsed_ms, start.handle_, handle_);
  if (result == CUDA_ERROR_INVALID_HANDLE) {
    throw DriverError(ErrorKind::usage,
                      "to measure time, both events must have timing on and have been recorded",
                      result);
  }
  state_->check(result, "measuring the time between events");
  return elapsed_ms;
}

}  // namespace ptxrt
