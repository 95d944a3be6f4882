#pragma once

#include "launch.hpp"

namespace ptxrt::emulator {

/// Shared and local memory start as this byte, so that an uninitialised read gives NaN, not 0.
constexpr std::byte poison_byte{0xFF};

/// A block's shared variables, each with bounds of its own.
class SharedMemory {
 public:
  explicit SharedMemory(const Launch& launch);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory(SharedMemory&&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  SharedMemory& operator=(SharedMemory&&) = delete;
  ~SharedMemory() = default;

  void clear();

  /// The variable that holds the whole range, or a Failure.
  [[nodiscard]] const Segment& find(Address address, std::size_t bytes) const {
    const std::size_t number = address / shared_stride;
    if (number >= variables_.size() || !variables_[number].holds(address, bytes))
      fail(address, bytes);
    return variables_[number];
  }

  /// The size of all variables together.
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] std::size_t offset_of(const std::byte* host) const { return host - bytes_.data(); }

 private:
  [[noreturn]] void fail(Address address, std::size_t bytes) const;

  std::vector<std::byte> bytes_;
  std::vector<std::uint8_t> written_;
  std::vector<Segment> variables_;
};

}  // namespace ptxrt::emulator
