#include "context/deferred_releases.hpp"

#include <algorithm>
#include <utility>

namespace ptxrt::detail {

bool DeferredReleases::add(std::function<void()> release, Footprint footprint) {
  // Every release counts as at least this much. That bounds the number of small buffers, and of
  // modules, whose size is not known.
  constexpr std::size_t min_charge = std::size_t{1} << 20U;
  const std::lock_guard lock(mutex_);
  pending_.releases.push_back(std::move(release));
  pending_.device_bytes += footprint.device_bytes;
  pending_.charged_bytes += std::max(footprint.device_bytes + footprint.host_bytes, min_charge);
  return pending_.charged_bytes > limit_bytes_;
}

void DeferredReleases::flush(const std::function<void()>& prepare) {
  const std::lock_guard flushing(flushing_);
  std::unique_lock lock(mutex_);
  const Batch batch = std::exchange(pending_, {});
  lock.unlock();
  if (!batch.releases.empty()) prepare();
  for (const auto& release : batch.releases) release();
}

std::size_t DeferredReleases::device_bytes() const {
  const std::lock_guard lock(mutex_);
  return pending_.device_bytes;
}

}  // namespace ptxrt::detail
