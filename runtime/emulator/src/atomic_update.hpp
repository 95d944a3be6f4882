// The read-modify-write operations that atom, red and the bulk reductions share.
#pragma once

#include <optional>

#include "addresses.hpp"

namespace ptxrt::emulator {

enum class AtomicOp {
  add,
  min,
  max,
  inc,
  dec,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  compare_and_swap
};

/// An operation on one type.
struct AtomicUpdate {
  /// The new value, from the old one and two operands.
  std::uint64_t (*change)(std::uint64_t old, std::uint64_t b, std::uint64_t c, bool flushes);
  std::size_t bytes;
  bool flushes = false;  ///< Whether an f32 sum flushes subnormals.

  /// Nothing if PTX has no such operation on the type.
  static std::optional<AtomicUpdate> of(AtomicOp op, const ptx::Type& type);

  /// Updates one value atomically, and returns the old one.
  std::uint64_t apply(std::byte* memory, std::uint64_t b, std::uint64_t c) const;

  /// Updates each value in a range with its counterpart in `operands`.
  void apply_to_each(const Segment& memory, const std::byte* operands) const;
};

}  // namespace ptxrt::emulator
