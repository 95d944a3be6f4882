#include "ptxrt/context.hpp"

#include "context/owned.hpp"
#include "core/installed_driver.hpp"
#include "support/format.hpp"

namespace ptxrt {

using detail::Access;
using detail::ReleaseMode;
using driver::Table;

Context::Context(const Device& device, ContextOptions options)
    : Context(detail::ContextState::primary(*Access::state(device)), std::move(options)) {}

Context Context::borrow(CUctx_st* native, ContextOptions options) {
  if (native == nullptr) throw Error(ErrorKind::usage, "cannot borrow a null context");
  return {detail::ContextState::borrow(detail::installed_driver(), native), std::move(options)};
}

Context Context::current(ContextOptions options) {
  const Table& table = detail::installed_driver();
  CUcontext handle = nullptr;
  driver::call(table, table.get_current, &handle);
  if (handle == nullptr) {
    throw Error(ErrorKind::usage,
                "this thread has no current context to borrow: call cudaSetDevice() first, or make "
                "a Context from a Device");
  }
  return borrow(handle, std::move(options));
}

Device Context::device() const { return state_->device(); }

Cache Context::cache() const { return options_.cache ? *options_.cache : default_cache(); }

Stream Context::default_stream() const {
  return Access::make<Stream>(state_, state_->default_stream());
}

Stream Context::create_stream(const StreamOptions& options) const {
  if (options.priority < 0) {
    throw Error(ErrorKind::usage,
                support::format("a stream's priority is {}, but must be 0 or more: unlike in CUDA, "
                                "a higher number is more urgent",
                                options.priority));
  }
  const auto stream = detail::make_owned(state_, &Table::stream_destroy, ReleaseMode::immediate);
  state_->call(&Table::stream_create, stream->receive(),
               options.non_blocking ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT,
               -options.priority);
  int granted = 0;
  if (options.priority != 0) state_->call(&Table::stream_priority, stream->get(), &granted);
  return Access::make<Stream>(detail::context_holding(stream), stream->get(), -granted);
}

Event Context::create_event(const EventOptions& options) const {
  const auto event = detail::make_owned(state_, &Table::event_destroy, ReleaseMode::immediate);
  state_->call(&Table::event_create, event->receive(),
               options.timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
  return Access::make<Event>(detail::context_holding(event), event->get());
}

Stream Context::borrow_stream(CUstream_st* native) const {
  if (driver::is_implicit(native)) return Access::make<Stream>(state_, native);
  CUcontext owner = nullptr;
  state_->call(&Table::stream_context, native, &owner);
  if (owner != state_->handle()) {
    throw Error(ErrorKind::usage,
                "the stream belongs to another context: borrow that one with Context::borrow() or "
                "Context::current()");
  }
  int priority = 0;
  state_->call(&Table::stream_priority, native, &priority);
  return Access::make<Stream>(state_, native, -priority);
}

Event Context::borrow_event(CUevent_st* native) const {
  if (native == nullptr) throw Error(ErrorKind::usage, "cannot borrow a null event");
  return Access::make<Event>(state_, native);
}

void Context::synchronize() const {
  state_->require_no_capture();
  state_->captures().run_when_none([this] { state_->call(&Table::synchronize); });
  state_->flush_releases();
  state_->host_functions().finish();
}

std::optional<std::string> Context::fault() const { return state_->faults().first(); }

CUctx_st* Context::native() const { return state_->handle(); }

}  // namespace ptxrt
