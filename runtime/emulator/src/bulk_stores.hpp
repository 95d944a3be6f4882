#pragma once

#include <optional>
#include <vector>

#include "address_translator.hpp"
#include "atomic_update.hpp"
#include "sanitizer/vector_clock.hpp"

namespace ptxrt::emulator {

/// A thread's bulk copies and reductions from shared to global memory. Each reads its source as
/// late as PTX allows, so that a missing wait shows.
class BulkStores {
 public:
  void reset();

  /// Starts a piece of a store. Without an `update` it is a plain copy.
  void start(Warp& warp, unsigned lane, const MemoryAccess& to, const MemoryAccess& from,
             std::optional<AtomicUpdate> update);

  void commit_group() { ++committed_; }

  /// cp.async.bulk.wait_group: completes all committed groups but the latest `pending`.
  void complete_groups(Warp& warp, std::uint64_t pending) {
    if (pending < committed_) complete_up_to(warp, committed_ - static_cast<Time>(pending));
  }

  void complete_all(Warp& warp) {
    if (!stores_.empty()) complete_up_to(warp, committed_ + 1);
  }

 private:
  struct Store {
    Segment to;
    Segment from;
    std::optional<AtomicUpdate> update;
    Time group;  ///< Counted from 1.
  };

  void complete_up_to(Warp& warp, Time group);

  std::vector<Store> stores_;
  Time committed_ = 0;
  std::optional<Agent> agent_;
};

}  // namespace ptxrt::emulator
