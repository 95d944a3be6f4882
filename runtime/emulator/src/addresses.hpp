// The emulator's address map. Every object has unmapped addresses on both sides, so that an access
// out of bounds faults.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ptxrt/ptx/declaration.hpp"

namespace ptxrt::emulator {

using Address = std::uint64_t;

// Generic addresses lie where Linux maps nothing, so that host code which dereferences a device
// pointer crashes as it would with a GPU. A window is the range of generic addresses that maps
// another state space, whose own addresses have 32 bits.
constexpr Address window_bytes = Address{1} << 32U;
constexpr Address first_heap_address = 0x1000'0000'0000;
constexpr Address routine_window = 0x1B00'0000'0000;
constexpr Address constant_window = 0x1C00'0000'0000;
constexpr Address parameter_window = 0x1D00'0000'0000;
constexpr Address local_window = 0x1E00'0000'0000;
constexpr Address shared_window = 0x1F00'0000'0000;
constexpr Address first_global_address = 0x2000'0000'0000;

constexpr Address window_of(ptx::Space space) {
  if (space == ptx::Space::shared) return shared_window;
  if (space == ptx::Space::local) return local_window;
  if (space == ptx::Space::constant) return constant_window;
  return space == ptx::Space::param ? parameter_window : 0;
}

/// The state space whose window holds a generic address. An address just before a window counts as
/// in it, so that the fault names the right space.
constexpr ptx::Space space_of(Address address) {
  using enum ptx::Space;
  for (const ptx::Space space : {shared, local, param, constant}) {
    if (address + window_bytes - window_of(space) < 2 * window_bytes) return space;
  }
  return global;
}

/// The .param address of a kernel's first parameter. Lower .param addresses are in local memory,
/// where device functions keep their parameters.
constexpr Address first_parameter = 0x4000'0000;

// A shared address has three fields. Lowest is the offset in the block's shared memory, as on a
// GPU. Above it a tag names the variable, so that an overrun into the next one faults. Highest is
// the block's rank in its cluster.
constexpr Address shared_tag_stride = Address{1} << 18U;
constexpr Address shared_rank_stride = Address{1} << 28U;

// The numbers of a program's first shared variables.
constexpr std::size_t reserved_shared = 0;  ///< The system's part, which cooperative groups use.
constexpr std::size_t dynamic_shared = 1;
constexpr std::size_t first_static_shared = 2;
constexpr std::size_t reserved_shared_bytes = 1024;

constexpr Address routine_stride = 16;

constexpr std::size_t align_up(std::size_t offset, std::size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

/// A range of addresses, and the host memory behind it.
struct Segment {
  Address base = 0;
  std::size_t size = 0;
  std::byte* host = nullptr;

  /// For each byte that the sanitizer tracks: 0 if nothing has written it, 1 if it has a value, and
  /// else the Origin of the undefined value that was stored there. Null if none is tracked.
  std::uint8_t* written = nullptr;

  [[nodiscard]] bool holds(Address address, std::size_t bytes) const {
    return address - base < size && bytes <= size - (address - base);
  }
  [[nodiscard]] std::byte* at(Address address) const { return host + (address - base); }

  /// The sub-range of `bytes` at `address`, which the segment must hold.
  [[nodiscard]] Segment part(Address address, std::size_t bytes) const {
    return {address, bytes, at(address), written == nullptr ? nullptr : written + (address - base)};
  }
};

}  // namespace ptxrt::emulator
