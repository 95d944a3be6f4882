#pragma once

#include "launch.hpp"

namespace ptxrt::emulator {

/// Shared and local memory start as this byte, so that an uninitialised read gives NaN, not 0.
constexpr std::byte poison_byte{0xFF};

/// The address at which TMA and wgmma keep a byte, under a swizzle of `span` bytes. It permutes the
/// 16-byte chunks in each span by the number of the 128-byte line. A span of 16 is no swizzle.
constexpr Address swizzled(Address address, std::size_t span) {
  return address ^ (address >> 3U & (span - 16));
}

/// A block's shared variables, each with bounds of its own.
class SharedMemory {
 public:
  SharedMemory(const Launch& launch, unsigned rank);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory(SharedMemory&&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  SharedMemory& operator=(SharedMemory&&) = delete;
  ~SharedMemory() = default;

  /// Between these two calls the block runs, and its cluster may use its shared memory.
  void open();
  void close() { is_open_ = false; }

  /// The variable that holds the whole range, or a Failure.
  [[nodiscard]] const Segment& find(Address address, std::size_t bytes) const {
    const Segment& variable = nearest(address);
    if (!variable.holds(address, bytes) || !is_open_) fail(address, bytes);
    return variable;
  }

  /// The offset of an address within its variable.
  [[nodiscard]] std::size_t offset_of(Address address) const {
    return address - nearest(address).base;
  }

 private:
  [[nodiscard]] const Segment& nearest(Address address) const;
  [[noreturn]] void fail(Address address, std::size_t bytes) const;

  unsigned rank_;
  bool has_tags_;
  bool is_open_ = false;
  std::vector<std::byte> bytes_;
  std::vector<std::uint8_t> written_;
  std::vector<Segment> variables_;  ///< Dynamic shared memory is last.
};

}  // namespace ptxrt::emulator
