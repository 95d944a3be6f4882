// Helpers for the instructions that access memory. An address's base is in the first slot, and its
// offset is the immediate.
#pragma once

#include <atomic>
#include <cstring>

#include "instructions/lanewise.hpp"
#include "sanitizer/sanitizer.hpp"

namespace ptxrt::emulator {

/// The layout of Instruction::mode for a memory access.
struct AccessMode {
  std::uint8_t detail = 0;  ///< Each opcode gives this its own meaning.
  std::uint8_t space = 0;
  std::uint8_t element_bytes = 0;
  bool narrow : 1 = false;  ///< The address has 32 bits.
  bool strong : 1 = false;  ///< Other threads may use the same bytes at the same time.
  bool releases : 1 = false;
  bool to_grid : 1 = false;  ///< Its scope reaches beyond the cluster.
  std::uint8_t unused : 4 = 0;
};

inline AccessMode mode_of(const Instruction& in) { return std::bit_cast<AccessMode>(in.mode); }

/// Takes the state space and the memory order. Only the sanitizer uses those: the emulator orders
/// every access as strongly as PTX can ask for.
inline AccessMode take_access_mode(Decoder& d) {
  AccessMode mode{.space = static_cast<std::uint8_t>(d.take_space())};
  const auto ordering =
      d.take_one_of({".release", ".acq_rel", ".acquire", ".relaxed", ".volatile"});
  // Code from before PTX had a memory model signals through accesses that bypass the L1 cache.
  mode.strong = ordering || d.has(".cg") || d.has(".cv");
  mode.to_grid = !d.take_one_of({".cta", ".cluster"});
  mode.releases = ordering && *ordering < 2;
  d.ignore({".weak", ".mmio", ".gpu", ".sys", ".nc", ".ca", ".cg", ".cs", ".lu", ".cv", ".wb",
            ".wt", ".L1::", ".L2::"});
  return mode;
}

inline Instruction begin_access(Decoder& d, const ptx::Operand& operand, AccessMode mode) {
  d.require_all_taken();
  d.require_brackets(operand);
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

/// As translate_lane(), for the lanes of one instruction in turn. They nearly always access the
/// same object, so only a lane outside it is fully translated.
class LaneTranslator {
 public:
  LaneTranslator(const Instruction& in, Warp& warp, AccessKind kind, std::size_t bytes)
      : in_(in),
        warp_(warp),
        kind_(kind),
        bytes_(bytes),
        base_(warp[in.slots[0]]),
        mask_(address_mask(mode_of(in))) {}

  [[nodiscard]] Address address_of(unsigned lane) const {
    return (base_[lane] + in_.immediate) & mask_;
  }

  /// The result lasts until the next call.
  const MemoryAccess& operator()(unsigned lane) {
    const Address address = address_of(lane);
    if (last_.object.holds(address, bytes_) && (address & (bytes_ - 1)) == 0) [[likely]] {
      static_cast<Segment&>(last_) = last_.object.part(address, bytes_);
      last_.base += shift_;
    } else {
      last_ = translate_lane(in_, warp_, lane, kind_, bytes_);
      shift_ = last_.base - address;
    }
    return last_;
  }

 private:
  const Instruction& in_;
  Warp& warp_;
  AccessKind kind_;
  std::size_t bytes_;
  const RegisterRow& base_;
  Address mask_;
  MemoryAccess last_;
  Address shift_ = 0;  ///< From the instruction's addresses to those of the state space.
};

/// Translates a lane's address in an operand other than the first slot.
inline MemoryAccess translate_operand(Warp& warp, unsigned lane, const AddressOperand& address,
                                      ptx::Space space, AccessKind kind, std::size_t bytes,
                                      std::size_t alignment = 0) {
  warp.set_fault_lane(lane);
  return warp.memory().translate(space, kind, address.of(warp[address.base], lane), bytes, lane,
                                 alignment);
}

/// Makes an access of several words atomic, against others that hold it.
inline std::mutex& wide_access_mutex() {
  static std::mutex mutex;
  return mutex;
}

/// Global memory is accessed atomically, since blocks on other host threads may use the same bytes.
template <class T>
std::atomic_ref<T> as_atomic(std::byte* memory) {
  return std::atomic_ref(*reinterpret_cast<T*>(memory));
}

}  // namespace ptxrt::emulator
