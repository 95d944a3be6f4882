#include "ptxrt/context.hpp"

#include <limits>

#include "owned.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace {

using detail::Access;
using detail::Release;
using driver::Table;
using support::format;
using support::human_bytes;

std::size_t total_bytes(std::size_t count, std::size_t element_bytes) {
  if (count > std::numeric_limits<std::size_t>::max() / element_bytes) {
    throw Error(ErrorKind::out_of_memory,
                format("cannot allocate {} elements of {} bytes: the size overflows 64 bits", count,
                       element_bytes));
  }
  return count * element_bytes;
}

}  // namespace

Context::Context(const Device& device)
    : state_(detail::ContextState::primary(*Access::state(device))) {}

Device Context::device() const { return state_->device(); }

detail::Region Context::allocate_region(std::size_t count, std::size_t element_bytes) const {
  const std::size_t bytes = total_bytes(count, element_bytes);
  if (bytes == 0) return {state_, 0, 0};

  const auto block = detail::make_owned(state_, &Table::free, Release::when_idle);
  const CUresult result = bytes > state_->properties().memory_bytes
                              ? CUDA_ERROR_OUT_OF_MEMORY
                              : state_->try_call(&Table::allocate, block->receive(), bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    const MemoryInfo info = memory();
    throw DriverError(
        ErrorKind::out_of_memory,
        format("cannot allocate {} on {}: {} of {} is free", human_bytes(bytes),
               to_string(device()), human_bytes(info.free_bytes), human_bytes(info.total_bytes)),
        result);
  }
  state_->check(result, "allocating device memory");
  return {detail::through(block), block->get(), bytes};
}

detail::Region Context::allocate_pinned_region(std::size_t count, std::size_t element_bytes) const {
  const std::size_t bytes = total_bytes(count, element_bytes);
  if (bytes == 0) return {state_, 0, 0};

  const auto block = detail::make_owned(state_, &Table::free_pinned, Release::when_idle);
  const unsigned for_every_device = CU_MEMHOSTALLOC_PORTABLE;
  state_->check(
      state_->try_call(&Table::allocate_pinned, block->receive(), bytes, for_every_device),
      format("allocating {} of pinned memory", human_bytes(bytes)));
  return {detail::through(block), reinterpret_cast<std::uintptr_t>(block->get()), bytes};
}

void Context::require_owns(const detail::Region& region, std::string_view what) const {
  state_->require_own(region.context(), what);
}

MemoryInfo Context::memory() const {
  MemoryInfo info;
  state_->call(&Table::memory_info, &info.free_bytes, &info.total_bytes);
  return info;
}

Stream Context::default_stream() const { return Access::make<Stream>(state_, state_->resolve({})); }

Stream Context::create_stream(const StreamOptions& options) const {
  const auto stream = detail::make_owned(state_, &Table::stream_destroy, Release::at_once);
  state_->call(&Table::stream_create, stream->receive(),
               options.non_blocking ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT);
  return Access::make<Stream>(detail::through(stream), stream->get());
}

Event Context::create_event(const EventOptions& options) const {
  const auto event = detail::make_owned(state_, &Table::event_destroy, Release::at_once);
  state_->call(&Table::event_create, event->receive(),
               options.timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
  return Access::make<Event>(detail::through(event), event->get());
}

void Context::synchronize() const { state_->call(&Table::synchronize); }

CUctx_st* Context::native() const { return state_->handle(); }

}  // namespace ptxrt
