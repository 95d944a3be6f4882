#include "context/address_map.hpp"

namespace ptxrt::detail {

Region AddressMap::add(std::shared_ptr<ContextState> owner, std::uint64_t address,
                       std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (by_address_.size() >= prune_at_) {
    std::erase_if(by_address_, [](const auto& known) { return known.second.owner.expired(); });
    prune_at_ = 2 * by_address_.size() + 64;
  }
  // Allocations that started within this range have been freed, and would hide it from find().
  by_address_.erase(by_address_.lower_bound(address), by_address_.lower_bound(address + bytes));
  by_address_.emplace(address, Allocation{owner, bytes});
  return {std::move(owner), address, bytes};
}

std::optional<Region> AddressMap::find(std::uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto next = by_address_.upper_bound(address);
  if (next == by_address_.begin()) return std::nullopt;
  const auto& [start, allocation] = *std::prev(next);
  if (address - start >= allocation.bytes) return std::nullopt;
  auto owner = allocation.owner.lock();
  if (!owner) return std::nullopt;
  return Region(std::move(owner), start, allocation.bytes);
}

}  // namespace ptxrt::detail
