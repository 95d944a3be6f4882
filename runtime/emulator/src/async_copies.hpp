#pragma once

#include <array>
#include <vector>

#include "address_translator.hpp"

namespace ptxrt::emulator {

/// A thread's cp.async copies. Each completes as late as PTX allows, so that a missing wait shows.
class AsyncCopies {
 public:
  /// Starts a copy. It reads `from` now, and zero-fills the rest of `to` when it completes.
  void start(Warp& warp, unsigned lane, const MemoryAccess& to, const Segment& from);

  void commit_group() { ++group_; }

  /// cp.async.wait_group: completes all committed groups but the latest `pending`.
  void complete_groups(Warp& warp, unsigned lane, std::uint64_t pending);

  void complete_all(Warp& warp, unsigned lane) {
    if (!copies_.empty()) complete_before(warp, lane, group_ + 1);
  }

 private:
  struct Copy {
    MemoryAccess to;
    std::array<std::byte, 16> bytes;
    std::array<std::uint8_t, 16> written;  ///< As in Segment.
    std::uint64_t group;
  };

  void complete_before(Warp& warp, unsigned lane, std::uint64_t group);

  std::vector<Copy> copies_;
  std::uint64_t group_ = 0;
};

}  // namespace ptxrt::emulator
