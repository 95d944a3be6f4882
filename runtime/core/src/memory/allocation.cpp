// Allocating device and pinned memory, and borrowing the host program's.
#include <algorithm>
#include <limits>
#include <numeric>

#include "context/owned.hpp"
#include "launch/submission.hpp"
#include "ptxrt/context.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace {

using detail::ReleaseMode;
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

/// Memory from the device's pool, freed in the order of the stream that allocated it.
class PoolMemory {
 public:
  /// `owner` keeps the stream alive.
  PoolMemory(std::shared_ptr<detail::ContextState> owner, CUstream stream, std::size_t bytes)
      : owner_(std::move(owner)), stream_(stream), bytes_(bytes) {}
  PoolMemory(const PoolMemory&) = delete;
  PoolMemory(PoolMemory&&) = delete;
  PoolMemory& operator=(const PoolMemory&) = delete;
  PoolMemory& operator=(PoolMemory&&) = delete;

  ~PoolMemory() {
    if (address_ == 0) return;
    if (!is_capturing()) {
      owner_->release(&Table::free_async, address_, stream_);
      return;
    }
    // A capturing stream refuses cuMemFreeAsync, and cuMemFree does not wait for work that uses
    // pool memory.
    const auto release = [&context = *owner_, address = address_] {
      context.wait_for_idle();
      context.release(&Table::free, address);
    };
    owner_->defer(release, {.device_bytes = bytes_});
  }

  [[nodiscard]] CUdeviceptr* receive() { return &address_; }
  [[nodiscard]] CUdeviceptr get() const { return address_; }
  [[nodiscard]] detail::ContextState& context() const { return *owner_; }

 private:
  /// Whether the stream is being captured. For the legacy stream, the driver answers with an error
  /// if a blocking stream is being captured.
  [[nodiscard]] bool is_capturing() const {
    if (!owner_->driver().capture_info) return false;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUresult result = owner_->try_call(&Table::capture_info, stream_, &status, nullptr,
                                             nullptr, nullptr, nullptr);
    return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  std::shared_ptr<detail::ContextState> owner_;
  CUstream stream_;
  std::size_t bytes_;
  CUdeviceptr address_ = 0;
};

/// Fills `allocation` by an entry point that takes an address to set, a size and perhaps a stream.
template <class Allocation, class Entry, class... MaybeStream>
detail::Region allocate_into(const std::shared_ptr<Allocation>& allocation, const Context& context,
                             Entry Table::*entry, std::size_t bytes, MaybeStream... native_stream) {
  detail::ContextState& state = allocation->context();
  const auto span = detail::profile_setup(state, "allocate");
  const driver::RelaxedCapture relaxed(state.driver());
  const CUresult result =
      bytes > state.properties().memory_bytes
          ? CUDA_ERROR_OUT_OF_MEMORY
          : state.try_call(entry, allocation->receive(), bytes, native_stream...);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    const MemoryInfo info = context.memory();
    throw DriverError(ErrorKind::out_of_memory,
                      format("cannot allocate {} on {}: {} of {} is free", human_bytes(bytes),
                             to_string(context.device()), human_bytes(info.free_bytes),
                             human_bytes(info.total_bytes)),
                      result);
  }
  state.check(result, "allocating device memory");
  return state.allocations().add(detail::context_holding(allocation), allocation->get(), bytes);
}

bool is_reachable(detail::ContextState& state, CUdeviceptr byte) {
  CUdeviceptr as_kernels_see_it = 0;
  const CUresult result = state.try_call(&Table::pointer_attribute, &as_kernels_see_it,
                                         CU_POINTER_ATTRIBUTE_DEVICE_POINTER, byte);
  if (result != CUDA_ERROR_INVALID_VALUE) state.check(result, "asking about a pointer");
  return result == CUDA_SUCCESS;
}

}  // namespace

detail::Region Context::allocate_region(std::size_t count, std::size_t element_bytes) const {
  const std::size_t bytes = total_bytes(count, element_bytes);
  if (bytes == 0) return {state_, 0, 0};
  const auto allocation =
      detail::make_owned(state_, &Table::free, ReleaseMode::deferred, {.device_bytes = bytes});
  return allocate_into(allocation, *this, &Table::allocate, bytes);
}

detail::Region Context::allocate_async_region(std::size_t count, std::size_t element_bytes,
                                              const Stream& stream) const {
  device().require(Feature::stream_ordered_allocation);
  CUstream native_stream = state_->resolve(stream);
  const std::size_t bytes = total_bytes(count, element_bytes);
  // A graph keeps its memory for every replay, and needs no pool for that.
  if (bytes == 0 || state_->captures().of_this_thread() != nullptr) {
    return allocate_region(count, element_bytes);
  }
  const auto& with_stream = detail::Access::state(stream);
  const auto allocation =
      std::make_shared<PoolMemory>(with_stream ? with_stream : state_, native_stream, bytes);
  return allocate_into(allocation, *this, &Table::allocate_async, bytes, native_stream);
}

detail::Region Context::allocate_pinned_region(std::size_t count, std::size_t element_bytes) const {
  const std::size_t bytes = total_bytes(count, element_bytes);
  if (bytes == 0) return {state_, 0, 0};

  const auto span = detail::profile_setup(*state_, "allocate pinned");
  const auto allocation =
      detail::make_owned(state_, &Table::free_pinned, ReleaseMode::deferred, {.host_bytes = bytes});
  const driver::RelaxedCapture relaxed(state_->driver());
  const unsigned for_every_device = CU_MEMHOSTALLOC_PORTABLE;
  state_->check(
      state_->try_call(&Table::allocate_pinned, allocation->receive(), bytes, for_every_device),
      format("allocating {} of pinned memory", human_bytes(bytes)));
  return state_->allocations().add(detail::context_holding(allocation),
                                   reinterpret_cast<std::uintptr_t>(allocation->get()), bytes);
}

detail::Region Context::allocate_managed_region(std::size_t count,
                                                std::size_t element_bytes) const {
  device().require(Feature::managed_memory);
  const std::size_t bytes = total_bytes(count, element_bytes);
  if (bytes == 0) return {state_, 0, 0};

  const auto span = detail::profile_setup(*state_, "allocate managed");
  const auto allocation =
      detail::make_owned(state_, &Table::free, ReleaseMode::deferred, {.host_bytes = bytes});
  const driver::RelaxedCapture relaxed(state_->driver());
  const unsigned for_every_stream = CU_MEM_ATTACH_GLOBAL;
  state_->check(
      state_->try_call(&Table::allocate_managed, allocation->receive(), bytes, for_every_stream),
      format("allocating {} of managed memory", human_bytes(bytes)));
  return state_->allocations().add(detail::context_holding(allocation), allocation->get(), bytes);
}

/// cuMemAllocPitch pads rows to the same 512 bytes, but its pitch need not be whole elements.
detail::Region Context::allocate_pitched_region(const Extent& extent,
                                                std::size_t element_bytes) const {
  constexpr std::size_t row_alignment = 512;
  const std::size_t unit_bytes = std::lcm(row_alignment, element_bytes);
  const std::size_t row_bytes = total_bytes(extent.width, element_bytes);
  if (row_bytes == 0) return {state_, 0, 0};
  const std::size_t pitch_bytes = total_bytes((row_bytes - 1) / unit_bytes + 1, unit_bytes);
  return allocate_region(extent.slices(), total_bytes(extent.rows(), pitch_bytes));
}

detail::Region Context::borrow_region(std::uint64_t address, std::size_t count,
                                      std::size_t element_bytes) const {
  const std::size_t bytes = total_bytes(count, element_bytes);
  // Only the first and the last byte are checked, since a range may be mapped piece by piece.
  if (bytes != 0 && !is_reachable(*state_, address)) {
    throw Error(ErrorKind::usage,
                format("{:#x} is not memory that {} can reach: is it a host pointer?", address,
                       to_string(device())));
  }
  if (bytes != 0 && !is_reachable(*state_, address + bytes - 1)) {
    throw Error(ErrorKind::usage, format("{} at {:#x} reach beyond their allocation",
                                         support::count_of(count, "element"), address));
  }
  return {state_, address, bytes};
}

bool Context::is_pinned(std::span<const std::byte> host) const {
  const auto address = reinterpret_cast<std::uintptr_t>(host.data());
  const auto is_pinned_byte = [&](CUdeviceptr byte) {
    if (!is_reachable(*state_, byte)) return false;
    // Device memory is reachable too. If the driver cannot tell the memory type, host is assumed.
    unsigned type = CU_MEMORYTYPE_HOST;
    const CUresult result =
        state_->try_call(&Table::pointer_attribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, byte);
    if (result != CUDA_ERROR_NOT_SUPPORTED) state_->check(result, "asking about a pointer");
    return type == CU_MEMORYTYPE_HOST;
  };
  return !host.empty() && is_pinned_byte(address) && is_pinned_byte(address + host.size() - 1);
}

void Context::require_owns(const detail::Region& region, std::string_view what) const {
  state_->require_own(region.context(), what);
}

MemoryInfo Context::memory() const {
  MemoryInfo info;
  state_->call(&Table::memory_info, &info.free_bytes, &info.total_bytes);
  info.free_bytes = std::min(info.free_bytes + state_->deferred_device_bytes(), info.total_bytes);
  return info;
}

}  // namespace ptxrt
