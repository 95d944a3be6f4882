#include "race_check.hpp"

#include <algorithm>

#include "failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {

RaceCheck::RaceCheck(const Launch& launch, std::size_t shared_bytes)
    : launch_(launch), bytes_(shared_bytes), threads_(launch.threads()) {}

void RaceCheck::merge(VectorClock& into, const VectorClock& from) {
  std::ranges::transform(into, from, into.begin(), [](Time a, Time b) { return std::max(a, b); });
}

void RaceCheck::release_into(unsigned warp, VectorClock& into) {
  merge(into, warps_.at(warp));
  into.at(warp) = now_;
}

void RaceCheck::complete_barrier(unsigned barrier, std::uint32_t waiting_warps, bool whole_block) {
  if (whole_block) return synchronise_block();
  for_each_lane(waiting_warps,
                [&](unsigned warp) { merge(warps_.at(warp), barriers_.at(barrier)); });
  barriers_.at(barrier) = {};
}

void RaceCheck::synchronise_lanes(unsigned warp, LaneMask lanes) {
  VectorClock joint{};
  for_each_lane(lanes, [&](unsigned lane) { merge(joint, threads_[warp * warp_size + lane]); });
  for_each_lane(lanes, [&](unsigned lane) { joint.at(lane) = now_; });
  for_each_lane(lanes, [&](unsigned lane) { threads_[warp * warp_size + lane] = joint; });
}

// This runs several times for each byte of shared memory that a kernel touches.
[[gnu::always_inline]] inline bool RaceCheck::happens_before(const Epoch& earlier,
                                                             unsigned thread) const {
  const unsigned other = earlier.access.thread;
  if (earlier.time <= block_sync_time_ || other == thread) return true;
  if (earlier.time <= warps_.at(thread / warp_size).at(other / warp_size)) return true;
  return other / warp_size == thread / warp_size &&
         (launch_.kernel.runs_in_lockstep ||
          earlier.time <= threads_[thread].at(other % warp_size));
}

void RaceCheck::require_ordered(const Epoch& earlier, const Access& access) const {
  if ((earlier.access.strong && access.strong) || happens_before(earlier, access.thread)) return;
  const auto verb = [](const Access& of) { return of.writes ? "write" : "read"; };
  throw Failure(
      CUDA_ERROR_LAUNCH_FAILED,
      support::format(
          "a race in shared memory: no barrier comes between this {} and a {} by thread {}, {}",
          verb(access), verb(earlier.access),
          to_string(index_in(launch_.block, earlier.access.thread)),
          launch_.kernel.module->describe(earlier.access.instruction)));
}

void RaceCheck::require_ordered(const Epochs& earlier, const Access& access) const {
  if (earlier[0].time <= block_sync_time_) return;
  for (const Epoch& epoch : earlier) require_ordered(epoch, access);
}

void RaceCheck::remember(Epochs& epochs, const Epoch& epoch) const {
  const unsigned thread = epoch.access.thread;
  const auto distance = [&](const Epoch& earlier) {
    return happens_before(earlier, thread) ? 0 : earlier.access.thread ^ thread;
  };
  auto& [latest, other] = epochs;
  if (const unsigned far = distance(latest); far != 0 && far > distance(other)) other = latest;
  latest = epoch;
}

void RaceCheck::record_access(const Access& access, std::size_t offset, std::size_t bytes,
                              unsigned same) {
  const Epoch epoch{access, ++now_};
  for (std::size_t i = 0; i < bytes; ++i) {
    ShadowCell& cell = bytes_[offset + i];
    if ((same >> i & 1U) == 0) {
      require_ordered(cell.plain_write, access);
      require_ordered(cell.strong_writes, access);
    }
    if (!access.writes) {
      remember(cell.reads, epoch);
      continue;
    }
    require_ordered(cell.reads, access);
    if (access.strong) {
      remember(cell.strong_writes, epoch);
    } else {
      cell.plain_write = epoch;
      cell.strong_writes = {};
    }
  }
}

}  // namespace ptxrt::emulator
