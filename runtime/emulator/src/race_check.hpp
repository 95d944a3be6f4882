// Finds races in shared memory: two accesses to a byte, one of them a write, with no happens-before
// order between them. It uses vector clocks, so it finds a race whichever access ran first.
#pragma once

#include "address_translator.hpp"

namespace ptxrt::emulator {

constexpr unsigned barrier_count = 16;

class RaceCheck {
 public:
  struct Access {
    unsigned thread = 0;
    std::uint32_t instruction = 0;
    bool writes = false;
    bool strong = false;  ///< Atomic, volatile or scoped. Two strong accesses never race.
  };

  RaceCheck(const Launch& launch, std::size_t shared_bytes);

  /// Records an access, and throws a Failure if it races. Two writes of the same value do not race:
  /// `same` has a bit for each byte that this write leaves unchanged.
  void record_access(const Access& access, std::size_t offset, std::size_t bytes,
                     unsigned same = 0);

  /// Orders every access so far before all later ones, as __syncthreads() does.
  void synchronise_block() { block_sync_time_ = ++now_; }

  // Orders the accesses of some lanes of a warp, as __syncwarp() does.
  void synchronise_lanes(unsigned warp, LaneMask lanes);
  void arrive(unsigned warp, unsigned barrier) { release_into(warp, barriers_.at(barrier)); }
  void complete_barrier(unsigned barrier, std::uint32_t waiting_warps, bool whole_block);

  /// release() records a fence or a release, and acquire() the strong read that pairs with it.
  /// Which flag is read is not tracked, so such code may hide a race but never shows a false one.
  void release(unsigned warp) { release_into(warp, released_); }
  void acquire(unsigned warp) { merge(warps_.at(warp), released_); }

 private:
  using Time = std::uint64_t;

  /// For each warp or lane, the time up to which its accesses happen before the clock's owner.
  using VectorClock = std::array<Time, 32>;

  struct Epoch {
    Access access;
    Time time = 0;
  };

  /// The latest access to a byte, and one earlier access that is not ordered before it. Of several,
  /// the most distant thread's is kept, since a partial barrier is least likely to order it.
  using Epochs = std::array<Epoch, 2>;

  struct ShadowCell {
    Epoch plain_write;
    Epochs strong_writes;  ///< Since `plain_write`. They are unordered, so two are kept.
    Epochs reads;
  };

  static void merge(VectorClock& into, const VectorClock& from);
  void release_into(unsigned warp, VectorClock& into);
  [[nodiscard]] bool happens_before(const Epoch& earlier, unsigned thread) const;
  void require_ordered(const Epoch& earlier, const Access& access) const;
  void require_ordered(const Epochs& earlier, const Access& access) const;
  void remember(Epochs& epochs, const Epoch& epoch) const;

  const Launch& launch_;
  std::vector<ShadowCell> bytes_;
  Time now_ = 0;
  Time block_sync_time_ = 0;
  std::array<VectorClock, 32> warps_{};
  std::vector<VectorClock> threads_;
  std::array<VectorClock, barrier_count> barriers_{};
  VectorClock released_{};
};

}  // namespace ptxrt::emulator
