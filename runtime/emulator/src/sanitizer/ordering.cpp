#include "sanitizer/ordering.hpp"

#include "block.hpp"

namespace ptxrt::emulator {

void Releases::add(std::uint32_t cluster, const VectorClock& released) {
  // Beyond this many, a cluster's later releases count as its last one, which bounds the memory.
  constexpr std::size_t most = 4096;
  const std::lock_guard lock(mutex_);
  std::vector<Release>& earlier = by_cluster_[cluster];
  if (earlier.size() < most)
    earlier.push_back({++tickets_, earlier.empty() ? VectorClock{} : earlier.back().so_far});
  earlier.back().so_far.merge(released);
}

VectorClock Releases::up_to(std::uint32_t cluster, Time ticket) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_cluster_.find(cluster);
  if (found == by_cluster_.end()) return {};
  const auto after = std::ranges::upper_bound(found->second, ticket, {}, &Release::ticket);
  return after == found->second.begin() ? VectorClock{} : std::prev(after)->so_far;
}

Ordering::Ordering(const Launch& launch, Releases& releases)
    : releases_(releases),
      in_lockstep_(launch.kernel.runs_in_lockstep),
      warps_per_block_((launch.threads() + warp_size - 1) / warp_size),
      warps_(warps_per_block_ * volume(launch.cluster)) {}

void Ordering::start(std::uint32_t cluster) {
  cluster_ = cluster;
  // Each warp's time runs on, so the lanes' clocks need not be cleared.
  for (WarpClocks& warp : warps_) {
    warp.known.clear();
    warp.fenced = 0;
  }
  next_agent_ = static_cast<Agent>(1 + 2 * warps_.size());
  fenced_.clear();
  proxy_fenced_.clear();
  acquired_.clear();
}

Agent Ordering::agent_of(const Warp& warp) const {
  return static_cast<Agent>(1 + warp.block().rank() * warps_per_block_ + warp.number());
}

Agent Ordering::wgmma_agent_of(const Warp& warp) const {
  return static_cast<Agent>(warps_.size() + agent_of(warp) - warp.number() % warpgroup_warps);
}

Epoch Ordering::now(const Warp& warp, unsigned lane) const {
  const Agent agent = agent_of(warp);
  Epoch epoch{warps_[agent - 1].now, cluster_, warp.next_instruction() - 1, agent};
  epoch.thread = (warp.number() * warp_size + lane) & 0x3FFU;
  epoch.rank = warp.block().rank() & 0xFU;
  return epoch;
}

bool Ordering::was_released(const Epoch& earlier, const Epoch& own) {
  VectorClock& acquired = acquired_[{own.agent, earlier.cluster}];
  if (earlier.time > acquired[earlier.agent])
    acquired = releases_.up_to(earlier.cluster, warps_[own.agent - 1].known[tickets]);
  return earlier.time <= acquired[earlier.agent];
}

void Ordering::release(const Warp& warp, VectorClock& into) {
  WarpClocks& own = clocks_of(warp);
  into.merge(own.known);
  into.advance(agent_of(warp), own.now++);
}

void Ordering::synchronise_lanes(const Warp& warp, LaneMask lanes) {
  WarpClocks& own = clocks_of(warp);
  if (lanes == all_lanes) return own.known.advance(agent_of(warp), own.now++);
  std::array<Time, warp_size> joint{};
  for_each_lane(lanes, [&](unsigned lane) {
    for (unsigned other = 0; other < warp_size; ++other)
      joint[other] = std::max(joint[other], own.lanes[lane][other]);
    joint[lane] = own.now;
  });
  for_each_lane(lanes, [&](unsigned lane) { own.lanes[lane] = joint; });
  ++own.now;
}

void Ordering::fence(const Warp& warp, bool to_grid) {
  clocks_of(warp).fenced = clocks_of(warp).now;
  VectorClock released;
  release(warp, released);
  fenced_.merge(released);
  if (to_grid) releases_.add(cluster_, released);
}

void Ordering::observe(const Warp& warp) {
  acquire(warp, fenced_);
  await(warp, tickets, releases_.latest_ticket());
  clocks_of(warp).fenced = 0;
}

Time Ordering::time_of_strong_write(const Warp& warp) const {
  const WarpClocks& own = warps_[agent_of(warp) - 1];
  return own.fenced != 0 ? own.fenced : own.now;
}

}  // namespace ptxrt::emulator
