#include "block.hpp"

#include <algorithm>

#include "cluster.hpp"
#include "failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {

using support::format;

Block::Block(Cluster& cluster, unsigned rank) : cluster_(cluster), rank_(rank) {
  for (unsigned first = 0; first < cluster.launch().threads(); first += warp_size)
    warps_.emplace_back(*this, first);
}

void Block::start(const Index3& index) {
  index_ = index;
  barriers_ = {};
  at_cluster_barrier_ = {};
  past_cluster_barrier_ = 0;
  mbarriers_ = {};
  exited_ = {};
  live_ = ~WarpMask{0} >> (32 - warps_.size());
  executed_ = 0;
  for (Warp& warp : warps_) warp.start();
}

std::uint64_t Block::advance() {
  const std::uint64_t before = executed_;
  const std::uint64_t budget = cluster_.launch().device.instruction_budget;
  progress_ = Progress::blocked;
  for_each_lane(live_, [&](unsigned number) {
    Warp& warp = warps_[number];
    if (!warp.can_run()) return;
    if (executed_ >= budget) fail_budget(warp);
    executed_ += warp.run(budget - executed_);
    progress_ = std::max(progress_, warp.progress());
    if (warp.finished()) {
      finish(warp);
    } else if (const auto arrival = warp.arrival()) {
      arrive(warp, *arrival);
    }
    if (executed_ >= budget && warp.can_run()) fail_budget(warp);
  });
  return executed_ - before;
}

void Block::finish(Warp& warp) {
  live_ &= ~(1U << warp.number());
  if (Sanitizer* sanitizer = warp.sanitizer()) sanitizer->order().release(warp, exited_);
  for (Barrier& barrier : barriers_) release_if_complete(barrier);
  cluster_.arrive(warp);
}

void Block::arrive(Warp& warp, const Arrival& arrival) {
  if (arrival.barrier >= cluster_arrive)
    return use_cluster_barrier(warp, arrival.barrier == cluster_wait);
  Barrier& barrier = barriers_.at(arrival.barrier);
  if (barrier.arrivals != 0 && barrier.threads != arrival.threads) {
    const auto count = [&](unsigned threads) {
      return threads != 0 ? threads : warps_.size() * warp_size;
    };
    if (count(barrier.threads) != count(arrival.threads)) {
      warp.fail_waiting(format("expects {} threads at barrier {}, where others expect {}",
                               count(arrival.threads), arrival.barrier, count(barrier.threads)));
    }
  }
  barrier.threads = arrival.threads;
  barrier.arrived |= 1U << warp.number();
  ++barrier.arrivals;
  barrier.vote.true_count += arrival.vote.true_count;
  barrier.vote.thread_count += arrival.vote.thread_count;
  if (warp.sanitizer() != nullptr && arrival.barrier < named_barrier_count)
    warp.sanitizer()->order().release(warp, barrier.released);
  if (arrival.waits) {
    barrier.waiting |= 1U << warp.number();
  } else {
    warp.pass_barrier({});
  }
  release_if_complete(barrier);
}

/// Releases the waiting warps if all have arrived. Warps that have exited are not waited for,
/// unless the barrier has an explicit thread count.
void Block::release_if_complete(Barrier& barrier) {
  const bool complete = barrier.threads == 0 ? (live_ & ~barrier.arrived) == 0
                                             : barrier.arrivals * warp_size >= barrier.threads;
  if (barrier.arrivals == 0 || !complete) return;
  if (barrier.threads == 0) barrier.released.merge(exited_);
  for_each_lane(barrier.waiting, [&](unsigned number) {
    Warp& warp = warps_[number];
    if (Sanitizer* sanitizer = warp.sanitizer()) sanitizer->order().acquire(warp, barrier.released);
    warp.pass_barrier(barrier.vote);
  });
  barrier = {};
}

void Block::use_cluster_barrier(Warp& warp, bool waits) {
  const WarpMask own = 1U << warp.number();
  const bool has_arrived = ((at_cluster_barrier_.arrived | past_cluster_barrier_) & own) != 0;
  if (waits != has_arrived) {
    warp.fail_waiting(waits ? "waits at the cluster's barrier without having arrived there"
                            : "arrives at the cluster's barrier again without having waited there");
  }
  if (!waits) {
    at_cluster_barrier_.arrived |= own;
    warp.pass_barrier({});
    cluster_.arrive(warp);
  } else if ((past_cluster_barrier_ & own) != 0) {
    past_cluster_barrier_ &= ~own;
    cluster_.pass(warp);
  } else {
    at_cluster_barrier_.waiting |= own;
  }
}

void Block::pass_cluster_barrier() {
  for_each_lane(at_cluster_barrier_.waiting, [&](unsigned warp) { cluster_.pass(warps_[warp]); });
  past_cluster_barrier_ |= at_cluster_barrier_.arrived & ~at_cluster_barrier_.waiting;
  at_cluster_barrier_ = {};
}

void Block::fail_budget(const Warp& last) const {
  last.fail_running(
      format("the block has used up its budget of {} instructions; is this an endless loop?",
             cluster_.launch().device.instruction_budget));
}

void Block::explain_deadlock() const {
  const auto running = std::ranges::find_if(warps_, &Warp::can_run);
  if (running != warps_.end()) running->fail_at_mbarrier();
  for_each_lane(live_, [&](unsigned warp) { warps_[warp].require_converged(); });
  if (at_cluster_barrier_.waiting == live_) return;
  const Warp& first = warps_[first_lane(live_)];
  const unsigned own = first.arrival().value().barrier;
  for_each_lane(live_, [&](unsigned warp) {
    const unsigned other = warps_[warp].arrival().value().barrier;
    if (other != own) warps_[warp].fail_waiting(barrier_mismatch_message(other, own));
  });
  const Barrier& barrier = barriers_.at(own);
  first.fail_waiting(format("waits at {} for {} threads, but only {} can ever arrive",
                            barrier_name(own), barrier.threads, barrier.arrivals * warp_size));
}

}  // namespace ptxrt::emulator
