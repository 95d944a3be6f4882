#pragma once

#include <deque>

#include "warp.hpp"

namespace ptxrt::emulator {

/// The warps, barriers and shared memory of a block. One Block object runs many blocks in turn.
class Block {
 public:
  explicit Block(const Launch& launch);

  void start(const Index3& index);
  [[nodiscard]] bool finished() const { return live_ == 0; }

  /// Gives each warp a time slice, and returns the instructions run. Throws on a deadlock.
  std::uint64_t advance();

 private:
  /// A bit for each warp.
  using WarpMask = std::uint32_t;

  struct Barrier {
    WarpMask arrived = 0;
    WarpMask waiting = 0;
    unsigned arrivals = 0;  ///< A warp that does not wait may arrive again.
    unsigned threads = 0;   ///< The thread count that it expects; 0 for the whole block.
    BarrierVote vote{};
  };

  void arrive(unsigned warp, const Arrival& arrival);
  void release_if_complete(Barrier& barrier);
  [[noreturn]] void fail_deadlock() const;

  const Launch& launch_;
  SharedMemory shared_;
  std::optional<RaceCheck> races_;
  std::deque<Warp> warps_;
  std::array<Barrier, barrier_count> barriers_{};
  WarpMask live_ = 0;
  std::uint64_t executed_ = 0;
};

}  // namespace ptxrt::emulator
