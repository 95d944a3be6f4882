#include "bulk_stores.hpp"

#include <algorithm>

#include "sanitizer/sanitizer.hpp"

namespace ptxrt::emulator {

void BulkStores::reset() {
  committed_ = 0;
  agent_.reset();
}

void BulkStores::start(Warp& warp, unsigned lane, const MemoryAccess& to, const MemoryAccess& from,
                       std::optional<AtomicUpdate> update) {
  constexpr std::size_t max_pending = 1U << 18U;  // Only a loop that never waits has more.
  if (stores_.size() == max_pending) complete_all(warp);
  const Time group = committed_ + 1;
  stores_.push_back({to, from, update, group});
  Sanitizer* sanitizer = warp.sanitizer();
  if (sanitizer == nullptr) return;
  if (!agent_) agent_ = sanitizer->order().new_agent();
  sanitizer->start_async(warp, lane, from, AccessKind::read, {*agent_, group});
  sanitizer->start_async(warp, lane, to, update ? AccessKind::atomic : AccessKind::write,
                         {*agent_, group});
}

void BulkStores::complete_up_to(Warp& warp, Time group) {
  const auto end = std::ranges::upper_bound(stores_, group, {}, &Store::group);
  for (const auto& [to, from, update, its_group] : std::span(stores_.begin(), end)) {
    if (update) {
      update->apply_to_each(to, from.host);
      continue;
    }
    std::copy_n(from.host, to.size, to.host);
    if (to.written == nullptr) continue;
    std::transform(from.written, from.written + to.size, to.written,
                   [](Origin origin) { return origin == defined ? defined : never_written; });
  }
  stores_.erase(stores_.begin(), end);
  if (agent_) warp.sanitizer()->order().await(warp, *agent_, group);
}

}  // namespace ptxrt::emulator
