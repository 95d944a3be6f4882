#pragma once

#include "block.hpp"
#include "sanitizer/sanitizer.hpp"

namespace ptxrt::emulator {

/// The blocks of a thread block cluster, which take turns on one host thread. A launch without
/// clusters has one block in each. One Cluster object runs many clusters in turn.
class Cluster {
 public:
  explicit Cluster(const Launch& launch);

  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] std::uint64_t number() const { return number_; }  ///< In the grid.
  [[nodiscard]] const std::deque<SharedMemory>& shared_memories() const { return shared_; }
  Sanitizer* sanitizer() { return sanitizer_ ? &*sanitizer_ : nullptr; }

  /// The block whose shared memory holds an access.
  Block& owner_of(const Segment& shared) { return blocks_.at(shared.base / shared_rank_stride); }

  void start(std::uint64_t number);
  [[nodiscard]] bool finished() const;

  /// Gives each warp a time slice, and returns the instructions run. Throws a Failure, which names
  /// the block, on a fault or a deadlock.
  std::uint64_t advance();
  [[nodiscard]] Progress progress() const { return progress_; }

  /// As Block::charge().
  void charge(std::uint64_t instructions);

  /// Notes that a warp has arrived at the cluster's barrier, or has exited.
  void arrive(Warp& warp);

  /// Lets a warp go on from the cluster's barrier, which has completed.
  void pass(Warp& warp);

 private:
  const Launch& launch_;
  std::uint64_t number_ = 0;
  std::deque<SharedMemory> shared_;
  std::optional<Sanitizer> sanitizer_;
  std::deque<Block> blocks_;
  VectorClock arriving_;
  VectorClock completed_;
  Progress progress_ = Progress::worked;
  unsigned blocked_rounds_ = 0;
};

/// The blockIdx of the block with this rank in the cluster with this number.
Index3 block_index(const Launch& launch, std::uint64_t cluster, unsigned rank);

}  // namespace ptxrt::emulator
