#pragma once

#include "shared_memory.hpp"

namespace ptxrt::emulator {

/// A thread's local memory: the frames of its active calls.
class Stack {
 public:
  static constexpr std::size_t max_bytes = std::size_t{512} * 1024;

  /// New bytes are uninitialised. Throws a Failure beyond `max_bytes`.
  void resize(std::size_t bytes, bool tracks_writes);

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] Segment segment() {
    return {0, bytes_.size(), bytes_.data(), written_.empty() ? nullptr : written_.data()};
  }

 private:
  std::vector<std::byte> bytes_;
  std::vector<std::uint8_t> written_;
};

enum class AccessKind { read, write, atomic };

/// The bytes that one access touches, and the state space that they are in.
struct MemoryAccess : Segment {
  ptx::Space space = ptx::Space::generic;

  /// The whole allocation or variable, at addresses of the kind that the instruction used, so that
  /// other lanes can skip the translation. Empty for local memory, which differs from lane to lane.
  Segment object{};
};

/// Translates a warp's addresses, in any state space, to host memory. It owns the lanes' stacks.
class AddressTranslator {
 public:
  AddressTranslator(const Launch& launch, const SharedMemory& shared)
      : launch_(launch), shared_(shared) {}

  /// Throws a Failure unless the access is aligned, in bounds, and allowed in its state space. The
  /// alignment is `bytes` unless one is given.
  MemoryAccess translate(ptx::Space space, AccessKind kind, Address address, std::size_t bytes,
                         unsigned lane, std::size_t alignment = 0);

  Stack& stack(unsigned lane) { return stacks_.at(lane); }
  [[nodiscard]] const SharedMemory& shared() const { return shared_; }

 private:
  Segment object_at(ptx::Space space, Address address, std::size_t bytes, unsigned lane);

  const Launch& launch_;
  const SharedMemory& shared_;
  std::array<Stack, warp_size> stacks_;
};

}  // namespace ptxrt::emulator
