#include "cluster.hpp"

#include <algorithm>

#include "failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

/// mbarrier.try_wait may give up, and a kernel may then do something else. After this many rounds
/// in which nothing else happened, it is taken to be a deadlock.
constexpr unsigned patience_rounds = 10'000;

template <class Step>
void naming_block(const Block& block, Step step) {
  try {
    step();
  } catch (const Failure& failure) {
    throw Failure(failure.code(),
                  support::format("block {}, {}", to_string(block.index()), failure.what()));
  }
}

}  // namespace

Index3 block_index(const Launch& launch, std::uint64_t cluster, unsigned rank) {
  Index3 index = index_in(launch.clusters(), cluster);
  const Index3 within = index_in(launch.cluster, rank);
  for (std::size_t axis = 0; axis < index.size(); ++axis)
    index[axis] = index[axis] * launch.cluster[axis] + within[axis];
  return index;
}

Cluster::Cluster(const Launch& launch) : launch_(launch) {
  if (launch.sanitizer != nullptr) sanitizer_.emplace(*this);
  for (unsigned rank = 0; rank < volume(launch.cluster); ++rank) {
    shared_.emplace_back(launch, rank);
    blocks_.emplace_back(*this, rank);
  }
}

void Cluster::start(std::uint64_t number) {
  number_ = number;
  arriving_ = completed_ = {};
  blocked_rounds_ = 0;
  if (sanitizer_) sanitizer_->start();
  for (Block& block : blocks_) {
    shared_[block.rank()].open();
    block.start(block_index(launch_, number, block.rank()));
  }
}

bool Cluster::finished() const { return std::ranges::all_of(blocks_, &Block::finished); }

std::uint64_t Cluster::advance() {
  std::uint64_t executed = 0;
  progress_ = Progress::blocked;
  for (Block& block : blocks_) {
    if (block.finished()) continue;
    naming_block(block, [&] { executed += block.advance(); });
    progress_ = std::max(progress_, block.progress());
    if (block.finished()) shared_[block.rank()].close();
  }
  blocked_rounds_ = progress_ == Progress::blocked ? blocked_rounds_ + 1 : 0;
  if (executed == 0 || blocked_rounds_ == patience_rounds) {
    for (const Block& block : blocks_) naming_block(block, [&] { block.explain_deadlock(); });
  }
  return executed;
}

void Cluster::charge(std::uint64_t instructions) {
  for (Block& block : blocks_) block.charge(instructions);
}

void Cluster::arrive(Warp& warp) {
  if (sanitizer_) sanitizer_->order().release(warp, arriving_);
  if (!std::ranges::all_of(blocks_, &Block::has_reached_cluster_barrier)) return;
  completed_ = arriving_;
  for (Block& block : blocks_) block.pass_cluster_barrier();
}

void Cluster::pass(Warp& warp) {
  if (sanitizer_) sanitizer_->order().acquire(warp, completed_);
  warp.pass_barrier({});
}

}  // namespace ptxrt::emulator
