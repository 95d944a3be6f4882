// Follows undefined values through registers. Reading one is no error, since compilers load
// speculatively and structs have padding. Acting on one is: as an address, in a branch, or by
// storing it in global memory.
#pragma once

#include <atomic>
#include <vector>

#include "program.hpp"

namespace ptxrt::emulator {

/// Whether a value is defined, and if not, the number of the instruction that it came from.
using Origin = std::uint8_t;
constexpr Origin never_written = 0;  ///< Only in memory.
constexpr Origin defined = 1;
constexpr Origin first_origin = 2;

/// Sets the flags of a range atomically, since other blocks may be reading them.
inline void mark_written(const Segment& memory, Origin origin) {
  if (memory.written == nullptr) return;
  for (std::uint8_t& flag : std::span(memory.written, memory.size))
    std::atomic_ref(flag).store(origin, std::memory_order_relaxed);
}

/// What the sanitizer knows of a warp's registers: which hold undefined values, and which are the
/// accumulators of a wgmma that has not been waited for.
class RegisterShadow {
 public:
  void reset();

  /// Gives lanes defined registers at a call depth. use() selects the depth for all that follows.
  void enter(std::uint32_t depth, Slot slots, LaneMask lanes);
  void use(std::uint32_t depth) { registers_ = files_[depth].data(); }
  void forget(std::uint32_t depth, Slot slot, unsigned lane) {
    files_[depth][slot].undefined &= ~(1U << lane);
  }

  /// False while there is nothing to follow, as in most correct kernels.
  [[nodiscard]] bool is_active() const { return has_undefined_ || started_ > finished_; }

  [[nodiscard]] bool has_undefined() const { return has_undefined_; }

  /// Checks a statement's operands, and marks its results. Of the lanes on the `path`, its guard
  /// lets `lanes` run it.
  void follow(Warp& warp, const Instruction& instruction, LaneMask path, LaneMask lanes);

  [[nodiscard]] LaneMask undefined_lanes(Slot slot) const { return registers_[slot].undefined; }
  [[nodiscard]] Origin origin_of(Slot slot, unsigned lane) const {
    return (undefined_lanes(slot) >> lane & 1U) != 0 ? registers_[slot].origin : defined;
  }
  void set(Slot slot, LaneMask lanes, Origin origin);

  /// Whether the warp has executed wgmma.fence, as it must before its first wgmma.
  [[nodiscard]] bool is_fenced() const { return is_fenced_; }
  void fence() { is_fenced_ = true; }

  // A warp's wgmma-groups are numbered from 1.
  [[nodiscard]] std::uint32_t open_group() const { return committed_ + 1; }
  void add_accumulator(Slot slot, std::uint32_t instruction);
  void commit_group() { ++committed_; }

  /// Finishes all groups but the latest `pending`, and returns the number of the last finished.
  std::uint32_t wait_for_groups(std::uint64_t pending);

 private:
  struct Register {
    LaneMask undefined = 0;
    Origin origin = defined;
    std::uint32_t group = 0;  ///< Of the latest wgmma that writes it.
    std::uint32_t wgmma = 0;  ///< That instruction.
  };

  void follow_accumulators(Warp& warp, const DataFlow& flow, unsigned lane);
  void require_defined(Warp& warp, Slot slot, LaneMask lanes) const;
  [[nodiscard]] LaneMask lanes_that_matter(Warp& warp, const DataFlow& flow,
                                           std::size_t read) const;

  std::vector<std::vector<Register>> files_;
  Register* registers_ = nullptr;
  bool has_undefined_ = false;
  bool is_fenced_ = false;
  std::uint32_t started_ = 0;
  std::uint32_t committed_ = 0;
  std::uint32_t finished_ = 0;
};

}  // namespace ptxrt::emulator
