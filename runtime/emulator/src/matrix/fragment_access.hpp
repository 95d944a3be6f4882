// The accesses of instructions that move a fragment between memory and a whole warp's registers.
#pragma once

#include <cstring>

#include "sanitizer/sanitizer.hpp"

namespace ptxrt::emulator {

/// Such an instruction waits for all lanes, so it orders their accesses as __syncwarp() does.
inline void order_lanes(Warp& warp) {
  if (warp.sanitizer() != nullptr) warp.sanitizer()->order().synchronise_lanes(warp, all_lanes);
}

/// Some bytes of one lane's register.
struct RegisterPart {
  Slot slot;
  unsigned lane;
  std::size_t offset;
  std::size_t bytes;

  [[nodiscard]] std::byte* in(Warp& warp) const {
    return reinterpret_cast<std::byte*>(&warp[slot][lane]) + offset;
  }
};

/// Makes a register 0 and defined, ready for load_part().
inline void clear_register(Warp& warp, Slot slot) {
  warp[slot] = {};
  if (warp.sanitizer() != nullptr) warp.shadow().set(slot, all_lanes, defined);
}

/// Loads from `offset` in memory, whose read has been checked for races.
inline void load_part(Warp& warp, const RegisterPart& to, const MemoryAccess& memory,
                      std::size_t offset) {
  std::memcpy(to.in(warp), memory.host + offset, to.bytes);
  if (warp.sanitizer() == nullptr) return;
  const Origin origin = warp.sanitizer()->origin_of(warp, to.lane, memory, offset, to.bytes);
  if (origin != defined) warp.shadow().set(to.slot, 1U << to.lane, origin);
}

inline void store_part(Warp& warp, const RegisterPart& from, const MemoryAccess& memory,
                       std::size_t offset) {
  if (Sanitizer* sanitizer = warp.sanitizer()) {
    const MemoryAccess part{memory.part(memory.base + offset, from.bytes), memory.space};
    sanitizer->write(warp, from.lane, part, false, from.in(warp));
    sanitizer->follow_store(warp, from.lane, from.slot, part);
  }
  std::memcpy(memory.host + offset, from.in(warp), from.bytes);
}

}  // namespace ptxrt::emulator
