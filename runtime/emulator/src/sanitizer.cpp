#include "sanitizer.hpp"

#include <algorithm>
#include <atomic>

#include "failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

void check_race(Warp& warp, unsigned lane, const MemoryAccess& memory, bool writes, bool strong,
                unsigned same) {
  if (memory.space != ptx::Space::shared) return;
  warp.races()->record_access(
      {warp.number() * warp_size + lane, warp.next_instruction() - 1, writes, strong},
      warp.memory().shared().offset_of(memory.host), memory.size, same);
}

/// Reads a byte's flag atomically, since other blocks may be writing it.
bool is_written(std::uint8_t& flag) {
  return std::atomic_ref(flag).load(std::memory_order_relaxed) != 0;
}

}  // namespace

void check_read(Warp& warp, unsigned lane, const MemoryAccess& memory, bool strong,
                std::size_t element_bytes) {
  check_race(warp, lane, memory, false, strong, 0);
  if (strong) warp.races()->acquire(warp.number());
  // Unoptimised code copies empty structs, which are a byte that nothing writes.
  if (memory.written == nullptr || (memory.space == ptx::Space::local && memory.size == 1)) return;
  for (std::size_t at = 0; at < memory.size; at += element_bytes) {
    if (std::any_of(memory.written + at, memory.written + at + element_bytes, is_written)) continue;
    const std::string where =
        memory.space == ptx::Space::shared
            ? support::format("offset {} of a shared variable", (memory.base + at) % shared_stride)
            : support::format("{:#x} of {} memory", memory.base + at, to_string(memory.space));
    throw Failure(CUDA_ERROR_LAUNCH_FAILED,
                  support::format("a read of {} uninitialised bytes at {}", element_bytes, where));
  }
}

void check_write(Warp& warp, unsigned lane, const MemoryAccess& memory, bool strong,
                 const std::byte* values) {
  if (memory.written == nullptr) return;
  unsigned same = 0;
  if (values != nullptr && memory.space == ptx::Space::shared) {
    for (std::size_t i = 0; i < memory.size; ++i)
      same |= (memory.host[i] == values[i] ? 1U : 0U) << i;
  }
  check_race(warp, lane, memory, true, strong, same);
  for (std::uint8_t& flag : std::span(memory.written, memory.size))
    std::atomic_ref(flag).store(1, std::memory_order_relaxed);
}

}  // namespace ptxrt::emulator
