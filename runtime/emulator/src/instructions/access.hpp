// Helpers for the instructions that access memory. An address's base is in the first slot, and its
// offset is the immediate.
#pragma once

#include <atomic>
#include <cstring>

#include "instructions/lanewise.hpp"
#include "sanitizer.hpp"

namespace ptxrt::emulator {

/// The layout of Instruction::mode for a memory access.
struct AccessMode {
  std::uint8_t detail = 0;  ///< Each opcode gives this its own meaning.
  std::uint8_t space = 0;
  std::uint8_t element_bytes = 0;
  bool narrow : 1 = false;  ///< The address has 32 bits.
  bool strong : 1 = false;  ///< Other threads may use the same bytes at the same time.
  bool releases : 1 = false;
  std::uint8_t unused : 5 = 0;
};

inline AccessMode mode_of(const Instruction& in) { return std::bit_cast<AccessMode>(in.mode); }

/// Takes the state space and the memory order. Scopes and cache hints are ignored: the emulator
/// orders every access as strongly as PTX can ask for.
inline AccessMode take_access_mode(Decoder& d) {
  AccessMode mode{.space = static_cast<std::uint8_t>(d.take_space())};
  const auto ordering =
      d.take_one_of({".release", ".acq_rel", ".acquire", ".relaxed", ".volatile"});
  mode.strong = ordering.has_value();
  mode.releases = ordering && *ordering < 2;
  d.ignore({".weak", ".mmio", ".cta", ".gpu", ".sys", ".nc", ".ca", ".cg", ".cs", ".lu", ".cv",
            ".wb", ".wt", ".L1::", ".L2::"});
  return mode;
}

inline Instruction begin_access(Decoder& d, const ptx::Operand& operand, AccessMode mode) {
  d.require_all_taken();
  if (operand.kind != ptx::Operand::Kind::address) d.invalid("an address needs square brackets");
  const AddressOperand address = d.address(operand, static_cast<ptx::Space>(mode.space));
  mode.narrow = address.narrow;
  return {.slots = {address.base},
          .immediate = address.offset,
          .mode = std::bit_cast<std::uint32_t>(mode)};
}

inline Address address_mask(AccessMode mode) {
  return mode.narrow ? window_bytes - 1 : ~Address{0};
}

/// Translates the address of one lane's access.
inline MemoryAccess translate_lane(const Instruction& in, Warp& warp, unsigned lane,
                                   AccessKind kind, std::size_t bytes) {
  const AccessMode mode = mode_of(in);
  warp.set_fault_lane(lane);
  return warp.memory().translate(static_cast<ptx::Space>(mode.space), kind,
                                 (warp[in.slots[0]][lane] + in.immediate) & address_mask(mode),
                                 bytes, lane);
}

/// Global memory is accessed atomically, since blocks on other host threads may use the same bytes.
template <class T>
std::atomic_ref<T> as_atomic(std::byte* memory) {
  return std::atomic_ref(*reinterpret_cast<T*>(memory));
}

}  // namespace ptxrt::emulator
