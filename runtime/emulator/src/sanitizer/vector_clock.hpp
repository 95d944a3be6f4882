#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ptxrt::emulator {

/// Something whose accesses are in order among themselves: a warp, a warpgroup's wgmmas, the copies
/// that complete on one mbarrier, or a stream.
using Agent = std::uint16_t;

/// An agent's own count of its synchronisations. It starts at 1, so 0 is before all it does.
using Time = std::uint32_t;

/// For each agent, the time up to which its accesses happen before the clock's owner.
class VectorClock {
 public:
  [[nodiscard]] Time operator[](std::size_t agent) const {
    return agent < times_.size() ? times_[agent] : 0;
  }

  void advance(std::size_t agent, Time time) {
    if (agent >= times_.size()) times_.resize(agent + 1);
    times_[agent] = std::max(times_[agent], time);
  }

  void merge(const VectorClock& other) {
    if (other.times_.size() > times_.size()) times_.resize(other.times_.size());
    for (std::size_t i = 0; i < other.times_.size(); ++i)
      times_[i] = std::max(times_[i], other.times_[i]);
  }

  void clear() { times_.clear(); }

 private:
  std::vector<Time> times_;
};

}  // namespace ptxrt::emulator
