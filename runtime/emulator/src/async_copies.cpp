#include "async_copies.hpp"

#include <algorithm>

#include "sanitizer/sanitizer.hpp"

namespace ptxrt::emulator {

void AsyncCopies::start(Warp& warp, unsigned lane, const MemoryAccess& to, const Segment& from) {
  // This many copies overfill any shared memory, so only a loop that never waits gets here.
  constexpr std::size_t max_pending = 1U << 16U;
  if (copies_.size() == max_pending) complete_all(warp, lane);
  Copy& copy = copies_.emplace_back(Copy{to, {}, {}, group_});
  std::copy_n(from.host, from.size, copy.bytes.begin());
  if (warp.sanitizer() == nullptr) return;
  copy.written.fill(defined);
  if (from.written != nullptr) std::copy_n(from.written, from.size, copy.written.begin());
  warp.sanitizer()->write(warp, lane, to, false, copy.bytes.data());
  std::fill_n(to.written, to.size, 0);
}

void AsyncCopies::complete_groups(Warp& warp, unsigned lane, std::uint64_t pending) {
  if (pending < group_) complete_before(warp, lane, group_ - pending);
}

void AsyncCopies::complete_before(Warp& warp, unsigned lane, std::uint64_t group) {
  const auto end = std::ranges::lower_bound(copies_, group, {}, &Copy::group);
  warp.set_fault_lane(lane);
  for (const Copy& copy : std::span(copies_.begin(), end)) {
    if (warp.sanitizer() != nullptr) {
      warp.sanitizer()->write(warp, lane, copy.to, false, copy.bytes.data());
      std::copy_n(copy.written.begin(), copy.to.size, copy.to.written);
    }
    std::copy_n(copy.bytes.begin(), copy.to.size, copy.to.host);
  }
  // Triton gives wgmma what cp.async has copied, with no proxy fence between them.
  if (warp.sanitizer() != nullptr && end != copies_.begin())
    warp.sanitizer()->order().fence_proxy(warp);
  copies_.erase(copies_.begin(), end);
}

}  // namespace ptxrt::emulator
