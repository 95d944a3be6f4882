#include "block.hpp"

#include <algorithm>

#include "failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {

using support::format;

Block::Block(const Launch& launch) : launch_(launch), shared_(launch) {
  if (launch.device.sanitize) races_.emplace(launch, shared_.size());
  for (unsigned first = 0; first < launch.threads(); first += warp_size)
    warps_.emplace_back(launch, shared_, races_ ? &*races_ : nullptr, first);
}

void Block::start(const Index3& index) {
  shared_.clear();
  barriers_ = {};
  live_ = ~WarpMask{0} >> (32 - warps_.size());
  executed_ = 0;
  if (races_) races_->synchronise_block();
  for (Warp& warp : warps_) warp.start(index);
}

std::uint64_t Block::advance() {
  const std::uint64_t before = executed_;
  const std::uint64_t budget = launch_.device.instruction_budget;
  for_each_lane(live_, [&](unsigned number) {
    Warp& warp = warps_[number];
    if (!warp.can_run()) return;
    executed_ += warp.run(budget - executed_);
    if (warp.finished()) {
      live_ &= ~(1U << number);
      for (Barrier& barrier : barriers_) release_if_complete(barrier);
    } else if (const auto arrival = warp.arrival()) {
      arrive(number, *arrival);
    }
    if (executed_ < budget || live_ == 0) return;
    const auto running = std::ranges::find_if(warps_, &Warp::can_run);
    if (running == warps_.end()) fail_deadlock();
    (warp.can_run() ? warp : *running)
        .fail_running(
            format("the block has used up its budget of {} instructions; is this an endless loop?",
                   budget));
  });
  if (executed_ == before) fail_deadlock();
  return executed_ - before;
}

void Block::arrive(unsigned warp, const Arrival& arrival) {
  Barrier& barrier = barriers_.at(arrival.barrier);
  if (barrier.arrivals != 0 && barrier.threads != arrival.threads) {
    const auto count = [&](unsigned threads) {
      return threads != 0 ? threads : warps_.size() * warp_size;
    };
    if (count(barrier.threads) != count(arrival.threads)) {
      warps_[warp].fail_waiting(format("expects {} threads at barrier {}, where others expect {}",
                                       count(arrival.threads), arrival.barrier,
                                       count(barrier.threads)));
    }
  }
  barrier.threads = arrival.threads;
  barrier.arrived |= 1U << warp;
  ++barrier.arrivals;
  barrier.vote.true_count += arrival.vote.true_count;
  barrier.vote.thread_count += arrival.vote.thread_count;
  if (races_) races_->arrive(warp, arrival.barrier);
  if (arrival.waits) {
    barrier.waiting |= 1U << warp;
  } else {
    warps_[warp].pass_barrier({});
  }
  release_if_complete(barrier);
}

/// Releases the waiting warps if all have arrived. Warps that have exited are not waited for,
/// unless the barrier has an explicit thread count.
void Block::release_if_complete(Barrier& barrier) {
  const bool complete = barrier.threads == 0 ? (live_ & ~barrier.arrived) == 0
                                             : barrier.arrivals * warp_size >= barrier.threads;
  if (barrier.arrivals == 0 || !complete) return;
  if (races_)
    races_->complete_barrier(static_cast<unsigned>(&barrier - barriers_.data()), barrier.waiting,
                             barrier.threads == 0);
  for_each_lane(barrier.waiting, [&](unsigned warp) { warps_[warp].pass_barrier(barrier.vote); });
  barrier = {};
}

void Block::fail_deadlock() const {
  for_each_lane(live_, [&](unsigned warp) { warps_[warp].require_converged(); });
  const Warp& first = warps_[first_lane(live_)];
  const unsigned own = first.arrival().value().barrier;
  for_each_lane(live_, [&](unsigned warp) {
    const unsigned other = warps_[warp].arrival().value().barrier;
    if (other != own) warps_[warp].fail_waiting(barrier_mismatch_message(other, own));
  });
  const Barrier& barrier = barriers_.at(own);
  first.fail_waiting(format("waits at barrier {} for {} threads, but only {} can ever arrive", own,
                            barrier.threads, barrier.arrivals * warp_size));
}

}  // namespace ptxrt::emulator
