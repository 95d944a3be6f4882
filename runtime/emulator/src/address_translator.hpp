#pragma once

#include "shared_memory.hpp"

namespace ptxrt::emulator {

/// A thread's local memory: the frames of the routines that it is in.
class Stack {
 public:
  static constexpr std::size_t most_bytes = std::size_t{512} * 1024;

  /// What it gains is unwritten. Throws a Failure beyond the limit.
  void resize(std::size_t bytes, bool tracks_writes);

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] Segment segment() {
    return {0, bytes_.size(), bytes_.data(), written_.empty() ? nullptr : written_.data()};
  }

 private:
  std::vector<std::byte> bytes_;
  std::vector<std::uint8_t> written_;
};

enum class Use { read, write, update };

/// Some bytes of one space.
struct Reached : Segment {
  ptx::Space space = ptx::Space::generic;

  /// All that they are part of, at addresses like the one that was given; nothing in local memory,
  /// which differs from lane to lane.
  Segment object{};
};

/// All the memory that the lanes of a warp can reach.
class Reach {
 public:
  Reach(const Launch& launch, const SharedMemory& shared) : launch_(launch), shared_(shared) {}

  /// What is behind an access, which must be aligned, in bounds, and allowed there.
  /// The alignment is `bytes` unless one is given.
  Reached locate(ptx::Space space, Use use, Address address, std::size_t bytes, unsigned lane,
                 std::size_t alignment = 0);

  Stack& stack(unsigned lane) { return stacks_.at(lane); }
  [[nodiscard]] const SharedMemory& shared() const { return shared_; }

 private:
  Segment object_at(ptx::Space space, Address address, std::size_t bytes, unsigned lane);

  const Launch& launch_;
  const SharedMemory& shared_;
  std::array<Stack, warp_size> stacks_;
};

}  // namespace ptxrt::emulator
