#pragma once

#include <deque>
#include <utility>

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

/// Which global memory a warp has accessed. One that spins comes back to the same addresses.
enum class GlobalUse { none, same_addresses, new_addresses };

/// Translates a warp's addresses, in any state space, to host memory. It owns the lanes' stacks.
class AddressTranslator {
 public:
  /// `cluster` has the shared memory of each block of the warp's cluster, by rank.
  AddressTranslator(const Launch& launch, const std::deque<SharedMemory>& cluster, unsigned rank)
      : launch_(launch), cluster_(cluster), shared_(cluster[rank]) {}

  /// Throws a Failure unless the access is aligned, in bounds, and allowed in its state space. The
  /// alignment is `bytes` unless one is given.
  MemoryAccess translate(ptx::Space space, AccessKind kind, Address address, std::size_t bytes,
                         unsigned lane, std::size_t alignment = 0);

  Stack& stack(unsigned lane) { return stacks_.at(lane); }
  [[nodiscard]] const SharedMemory& shared() const { return shared_; }

  /// Since the last call.
  GlobalUse take_global_use() { return std::exchange(global_use_, GlobalUse::none); }

 private:
  void note_global_use(Address address);
  Segment object_at(ptx::Space space, Address address, std::size_t bytes, unsigned lane);

  const Launch& launch_;
  const std::deque<SharedMemory>& cluster_;
  const SharedMemory& shared_;
  std::array<Stack, warp_size> stacks_;
  std::array<Address, 61> recent_addresses_{};
  GlobalUse global_use_ = GlobalUse::none;
};

}  // namespace ptxrt::emulator
