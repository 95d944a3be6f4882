#include "race_check.hpp"

#include <algorithm>

#include "failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {

RaceCheck::RaceCheck(const Launch& launch, std::size_t shared_bytes)
    : launch_(launch), bytes_(shared_bytes), threads_(launch.threads()) {}

void RaceCheck::merge(Knowledge& into, const Knowledge& from) {
  std::ranges::transform(into, from, into.begin(), [](Time a, Time b) { return std::max(a, b); });
}

void RaceCheck::tell(unsigned warp, Knowledge& into) {
  merge(into, warps_.at(warp));
  into.at(warp) = now_;
}

void RaceCheck::open(unsigned barrier, std::uint32_t waiting_warps, bool whole_block) {
  if (whole_block) return forget();
  for_each_lane(waiting_warps,
                [&](unsigned warp) { merge(warps_.at(warp), barriers_.at(barrier)); });
  barriers_.at(barrier) = {};
}

void RaceCheck::synchronise_lanes(unsigned warp, LaneMask lanes) {
  Knowledge joint{};
  for_each_lane(lanes, [&](unsigned lane) { merge(joint, threads_[warp * warp_size + lane]); });
  for_each_lane(lanes, [&](unsigned lane) { joint.at(lane) = now_; });
  for_each_lane(lanes, [&](unsigned lane) { threads_[warp * warp_size + lane] = joint; });
}

bool RaceCheck::is_past(const Stamp& earlier, unsigned thread) const {
  const unsigned other = earlier.access.thread;
  if (earlier.time <= all_know_ || other == thread) return true;
  if (earlier.time <= warps_.at(thread / warp_size).at(other / warp_size)) return true;
  return other / warp_size == thread / warp_size &&
         (launch_.kernel.runs_in_lockstep ||
          earlier.time <= threads_[thread].at(other % warp_size));
}

void RaceCheck::require_ordered(const Stamp& earlier, const Access& access) const {
  if ((earlier.access.strong && access.strong) || is_past(earlier, access.thread)) return;
  const auto verb = [](const Access& of) { return of.writes ? "write" : "read"; };
  throw Failure(
      CUDA_ERROR_LAUNCH_FAILED,
      support::format(
          "a race in shared memory: no barrier comes between this {} and a {} by thread {}, {}",
          verb(access), verb(earlier.access),
          to_string(index_in(launch_.block, earlier.access.thread)),
          launch_.kernel.module->describe(earlier.access.instruction)));
}

void RaceCheck::require_ordered(const Stamps& earlier, const Access& access) const {
  if (earlier[0].time <= all_know_) return;
  for (const Stamp& stamp : earlier) require_ordered(stamp, access);
}

void RaceCheck::remember(Stamps& stamps, const Stamp& stamp) const {
  const unsigned thread = stamp.access.thread;
  const auto distance = [&](const Stamp& earlier) {
    return is_past(earlier, thread) ? 0 : earlier.access.thread ^ thread;
  };
  auto& [latest, other] = stamps;
  if (distance(latest) > distance(other)) other = latest;
  latest = stamp;
}

void RaceCheck::note(const Access& access, std::size_t offset, std::size_t bytes, unsigned same) {
  const Stamp stamp{access, ++now_};
  for (std::size_t i = 0; i < bytes; ++i) {
    History& history = bytes_[offset + i];
    if ((same >> i & 1U) == 0) {
      require_ordered(history.plain_write, access);
      require_ordered(history.strong_writes, access);
    }
    if (!access.writes) {
      remember(history.reads, stamp);
      continue;
    }
    require_ordered(history.reads, access);
    if (access.strong) {
      remember(history.strong_writes, stamp);
    } else {
      history.plain_write = stamp;
      history.strong_writes = {};
    }
  }
}

}  // namespace ptxrt::emulator
