#pragma once

#include <deque>

#include "mbarriers.hpp"
#include "warp.hpp"

namespace ptxrt::emulator {

class Cluster;

/// The warps and barriers of a block. One Block object runs many blocks in turn.
class Block {
 public:
  Block(Cluster& cluster, unsigned rank);

  [[nodiscard]] Cluster& cluster() const { return cluster_; }
  [[nodiscard]] unsigned rank() const { return rank_; }
  [[nodiscard]] const Index3& index() const { return index_; }
  Mbarriers& mbarriers() { return mbarriers_; }

  void start(const Index3& index);
  [[nodiscard]] bool finished() const { return live_ == 0; }

  /// Gives each warp a time slice, and returns the instructions run.
  std::uint64_t advance();
  [[nodiscard]] Progress progress() const { return progress_; }

  /// Counts instructions that other blocks ran against this one's budget.
  void charge(std::uint64_t instructions) { executed_ += instructions; }

  /// Whether each warp has arrived at the cluster's barrier, or has exited.
  [[nodiscard]] bool has_reached_cluster_barrier() const {
    return (live_ & ~at_cluster_barrier_.arrived) == 0;
  }
  void pass_cluster_barrier();

  /// Throws a Failure that says what a warp waits for. Returns if all wait only for other blocks.
  void explain_deadlock() const;

 private:
  /// A bit for each warp.
  using WarpMask = std::uint32_t;

  struct Barrier {
    WarpMask arrived = 0;
    WarpMask waiting = 0;
    unsigned arrivals = 0;  ///< A warp that does not wait may arrive again.
    unsigned threads = 0;   ///< The thread count that it expects; 0 for the whole block.
    BarrierVote vote{};
    VectorClock released{};
  };

  void finish(Warp& warp);
  void arrive(Warp& warp, const Arrival& arrival);
  void use_cluster_barrier(Warp& warp, bool waits);
  void release_if_complete(Barrier& barrier);
  [[noreturn]] void fail_budget(const Warp& last) const;

  Cluster& cluster_;
  unsigned rank_;
  Index3 index_{};
  std::deque<Warp> warps_;
  std::array<Barrier, block_barrier_count> barriers_{};
  Barrier at_cluster_barrier_;
  WarpMask past_cluster_barrier_ = 0;  ///< It has completed, but these have yet to wait for it.
  Mbarriers mbarriers_;
  VectorClock exited_;  ///< What the warps that have exited did.
  WarpMask live_ = 0;
  std::uint64_t executed_ = 0;
  Progress progress_ = Progress::worked;
};

}  // namespace ptxrt::emulator
