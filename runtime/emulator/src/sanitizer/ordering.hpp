// The happens-before order of a launch. Within a cluster it is kept by vector clocks. Between
// clusters, each release takes a ticket, and a strong read acquires every ticket taken so far.
//
// Two simplifications may hide a race, but never show a false one: what one lane releases or
// acquires counts for its warp, and which flag a strong read reads is not tracked.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <unordered_map>

#include "launch.hpp"
#include "sanitizer/vector_clock.hpp"

namespace ptxrt::emulator {

/// One access, as the shadow memory remembers it.
struct Epoch {
  Time time = 0;  ///< 0 for no access.
  std::uint32_t cluster = 0;
  std::uint32_t instruction = 0;
  Agent agent = 0;
  std::uint16_t thread : 10 = 0;
  std::uint16_t rank : 4 = 0;
  bool writes : 1 = false;
  bool strong : 1 = false;  ///< Atomic, volatile or scoped. Two strong accesses never race.
};

/// What the clusters of a launch have released to each other. Any host thread may use it.
class Releases {
 public:
  [[nodiscard]] Time latest_ticket() const { return tickets_; }
  void add(std::uint32_t cluster, const VectorClock& released);

  /// All that a cluster has released with tickets up to `ticket`.
  [[nodiscard]] VectorClock up_to(std::uint32_t cluster, Time ticket) const;

 private:
  struct Release {
    Time ticket;
    VectorClock so_far;
  };

  std::atomic<Time> tickets_ = 0;
  mutable std::mutex mutex_;
  std::unordered_map<std::uint32_t, std::vector<Release>> by_cluster_;
};

/// The order among the accesses of one cluster, and what it has acquired from others.
class Ordering {
 public:
  Ordering(const Launch& launch, Releases& releases);

  void start(std::uint32_t cluster);

  [[nodiscard]] Agent agent_of(const Warp& warp) const;
  [[nodiscard]] Agent wgmma_agent_of(const Warp& warp) const;
  Agent new_agent() { return next_agent_ == UINT16_MAX ? next_agent_ : next_agent_++; }
  [[nodiscard]] bool is_warp(Agent agent) const { return agent <= warps_.size(); }

  /// An access that a lane makes now.
  [[nodiscard]] Epoch now(const Warp& warp, unsigned lane) const;

  /// Whether `earlier` happens before the access `own`, which must be from now().
  [[nodiscard, gnu::always_inline]] bool precedes(const Epoch& earlier, const Epoch& own) {
    if (earlier.time == 0) return true;
    if (earlier.cluster != cluster_) return was_released(earlier, own);
    const WarpClocks& warp = warps_[own.agent - 1];
    if (earlier.time <= warp.known[earlier.agent]) return true;
    return earlier.agent == own.agent &&
           (earlier.thread == own.thread || in_lockstep_ ||
            earlier.time <= warp.lanes[own.thread % warp_size][earlier.thread % warp_size]);
  }

  /// The two sides of a barrier or an mbarrier, which keeps the clock.
  void release(const Warp& warp, VectorClock& into);
  void acquire(const Warp& warp, const VectorClock& from) { clocks_of(warp).known.merge(from); }

  /// Orders an asynchronous agent's accesses up to `time` before the warp's next.
  void await(const Warp& warp, Agent agent, Time time) {
    clocks_of(warp).known.advance(agent, time);
  }

  /// Orders the accesses of some lanes of a warp, as __syncwarp() does.
  void synchronise_lanes(const Warp& warp, LaneMask lanes);

  /// A fence or a release, and the strong read that pairs with it. `to_grid` says whether its scope
  /// reaches other clusters.
  void fence(const Warp& warp, bool to_grid);
  void observe(const Warp& warp);

  /// fence.proxy.async: shows the asynchronous proxy all that happens before the warp's next
  /// access.
  void fence_proxy(const Warp& warp) { release(warp, proxy_fenced_); }

  /// Whether an access to the cluster's shared memory is a thread's, and has had no such fence.
  [[nodiscard]] bool lacks_proxy_fence(const Epoch& earlier) const {
    return earlier.time > proxy_fenced_[earlier.agent] && earlier.cluster == cluster_ &&
           is_warp(earlier.agent);
  }

  /// The time at which to record a strong write. The flag that follows a fence counts as released
  /// by it, since a thread that has read the flag comes after that write, and may reset it.
  [[nodiscard]] Time time_of_strong_write(const Warp& warp) const;

 private:
  /// The component of a clock that holds the latest ticket which its owner has acquired.
  static constexpr Agent tickets = 0;

  struct WarpClocks {
    Time now = 1;
    Time fenced = 0;  ///< The time of its latest fence, until its next atomic or strong read.
    VectorClock known{};

    /// For each lane, the time up to which each other lane's accesses happen before its own.
    std::array<std::array<Time, warp_size>, warp_size> lanes{};
  };

  WarpClocks& clocks_of(const Warp& warp) { return warps_[agent_of(warp) - 1]; }
  bool was_released(const Epoch& earlier, const Epoch& own);

  Releases& releases_;
  bool in_lockstep_;
  unsigned warps_per_block_;
  std::uint32_t cluster_ = 0;
  std::vector<WarpClocks> warps_;
  Agent next_agent_ = 0;
  VectorClock fenced_;
  VectorClock proxy_fenced_;

  /// For each warp and other cluster, a copy of what the warp has acquired from it.
  std::map<std::pair<Agent, std::uint32_t>, VectorClock> acquired_;
};

}  // namespace ptxrt::emulator
