#include "global_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

using support::format;

constexpr std::size_t allocation_alignment = 512;
constexpr std::size_t gap_bytes = std::size_t{1} << 16U;
constexpr std::size_t heap_bytes = std::size_t{8} << 20U;

/// All devices share one address space, as GPUs do with unified addressing.
constinit std::atomic<Address> next_global_address = first_global_address;

/// The address range that an allocation takes, including the unmapped gap after it.
std::size_t size_with_gap(std::size_t bytes) { return (bytes / gap_bytes + 2) * gap_bytes; }

std::size_t size_class(std::size_t bytes) {
  return std::bit_ceil(std::max<std::size_t>(bytes, 16));
}

}  // namespace

std::size_t GlobalMemory::capacity() {
  static const auto bytes =
      static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

GlobalMemory::Allocation GlobalMemory::allocate_storage(std::size_t bytes, bool tracked) {
  // calloc, because it leaves large blocks untouched until they are used.
  std::size_t room = (tracked ? 2 : 1) * bytes + allocation_alignment;
  Allocation allocation{{}, {std::calloc(room, 1), &std::free}};
  void* start = allocation.storage.get();
  if (start == nullptr) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  auto* const host = static_cast<std::byte*>(std::align(allocation_alignment, bytes, start, room));
  allocation.segment = {0, bytes, host,
                        tracked ? reinterpret_cast<std::uint8_t*>(host + bytes) : nullptr};
  return allocation;
}

/// Adds an allocation at `base`. With a `base` of 0, its device address is its host address.
Address GlobalMemory::insert(AllocationKind kind, std::size_t bytes, Address base) {
  if (bytes > capacity() - used_) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  Allocation allocation = allocate_storage(bytes, tracks_writes_ && kind == AllocationKind::device);
  allocation.kind = kind;
  if (base == 0) base = reinterpret_cast<Address>(allocation.segment.host);
  allocation.segment.base = base;
  const std::lock_guard lock(peer_mutex_);
  allocations_.emplace(base, std::move(allocation));
  used_ += bytes;
  return base;
}

Address GlobalMemory::next_global(std::size_t bytes) {
  return next_global_address.fetch_add(size_with_gap(std::min(bytes, capacity())));
}

/// The first free range of the constant window, which is too small to avoid reusing addresses.
Address GlobalMemory::free_constant_address(std::size_t bytes) const {
  Address base = constant_window + gap_bytes;
  for (auto next = allocations_.lower_bound(base);
       next != allocations_.end() && next->first < base + size_with_gap(bytes); ++next) {
    base = next->first + size_with_gap(next->second.segment.size);
  }
  if (base + size_with_gap(bytes) > constant_window + window_bytes)
    throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  return base;
}

Address GlobalMemory::allocate(std::size_t bytes) {
  return insert(AllocationKind::device, bytes, next_global(bytes));
}

Address GlobalMemory::allocate_variable(ptx::Space space, std::size_t bytes) {
  return insert(AllocationKind::variable, bytes,
                space == ptx::Space::constant ? free_constant_address(bytes) : next_global(bytes));
}

Address GlobalMemory::allocate_pinned(std::size_t bytes) {
  return insert(AllocationKind::pinned, bytes, 0);
}

Address GlobalMemory::allocate_managed(std::size_t bytes) {
  return insert(AllocationKind::managed, bytes, 0);
}

void GlobalMemory::free(Address base, AllocationKind kind) {
  if (try_free(base, kind)) return;
  throw Failure(CUDA_ERROR_INVALID_VALUE,
                format("{:#x} is not the start of an allocation that this call frees", base));
}

bool GlobalMemory::try_free(Address base, AllocationKind kind) noexcept {
  const auto found = allocations_.find(base);
  if (found == allocations_.end() || found->second.kind != kind) return false;
  used_ -= found->second.segment.size;
  const std::lock_guard lock(peer_mutex_);
  allocations_.erase(found);
  return true;
}

Address GlobalMemory::allocate_on_heap(std::size_t bytes) {
  const std::lock_guard lock(heap_mutex_);
  if (bytes > heap_bytes || align_up(bytes + 1, 16) > heap_bytes - heap_used_) return 0;
  auto& free_list = free_lists_[size_class(bytes)];
  if (free_list.empty()) free_list.push_back(allocate_storage(size_class(bytes), tracks_writes_));
  do {
    next_on_heap_ += size_with_gap(heap_bytes);
    if (next_on_heap_ + size_with_gap(heap_bytes) > routine_window)
      next_on_heap_ = first_heap_address;
  } while (heap_.contains(next_on_heap_));

  Segment& segment =
      heap_.emplace(next_on_heap_, std::move(free_list.back())).first->second.segment;
  free_list.pop_back();
  segment.base = next_on_heap_;
  segment.size = bytes;
  if (tracks_writes_) std::fill_n(segment.written, bytes, 0);
  heap_used_ += align_up(bytes + 1, 16);
  return segment.base;
}

void GlobalMemory::free_on_heap(Address base) {
  const std::lock_guard lock(heap_mutex_);
  auto freed = heap_.extract(base);
  if (!freed) {
    throw Failure(CUDA_ERROR_LAUNCH_FAILED,
                  format("free() of {:#x}, which is freed already or not from malloc()", base));
  }
  const std::size_t bytes = freed.mapped().segment.size;
  heap_used_ -= align_up(bytes + 1, 16);
  free_lists_[size_class(bytes)].push_back(std::move(freed.mapped()));
}

void GlobalMemory::empty_heap() {
  const std::lock_guard lock(heap_mutex_);
  heap_.clear();
  free_lists_.clear();
  heap_used_ = 0;
}

const GlobalMemory::Allocation* GlobalMemory::holder_of(Address address, std::size_t bytes) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& before = std::prev(after)->second;
  return before.segment.holds(address, bytes) ? &before : nullptr;
}

bool GlobalMemory::add_peer(const GlobalMemory& peer) {
  if (std::ranges::count(peers_, &peer) != 0) return false;
  peers_.push_back(&peer);
  return true;
}

std::optional<Segment> GlobalMemory::find_for_peer(Address address, std::size_t bytes) const {
  const std::lock_guard lock(peer_mutex_);
  const Allocation* holder = holder_of(address, bytes);
  return holder != nullptr ? std::optional(holder->segment) : std::nullopt;
}

Segment GlobalMemory::find(Address address, std::size_t bytes) const {
  for (const GlobalMemory* peer : peers_) {
    if (address < first_global_address) break;  // Each device has its own heap and constants.
    if (const auto segment = peer->find_for_peer(address, bytes)) return *segment;
  }
  if (address < first_heap_address || address >= routine_window)
    return find_in(allocations_, address, bytes,
                   address >= first_global_address && address < next_global_address);
  const std::lock_guard lock(heap_mutex_);
  return find_in(heap_, address, bytes, address <= next_on_heap_ + heap_bytes);
}

bool GlobalMemory::is_pinned(Address address) const {
  const Allocation* holder = holder_of(address, 1);
  return holder != nullptr && holder->kind == AllocationKind::pinned;
}

bool GlobalMemory::is_managed(Address address, std::size_t bytes) const {
  const Allocation* holder = holder_of(address, bytes);
  return holder != nullptr && holder->kind == AllocationKind::managed;
}

std::optional<std::size_t> GlobalMemory::size_at(Address base) const {
  const auto found = allocations_.find(base);
  return found != allocations_.end() ? std::optional(found->second.segment.size) : std::nullopt;
}

Segment GlobalMemory::find_in(const Allocations& allocations, Address address, std::size_t bytes,
                              bool was_in_use) {
  const auto after = allocations.upper_bound(address);
  const Segment* before =
      after == allocations.begin() ? nullptr : &std::prev(after)->second.segment;
  if (before != nullptr && before->holds(address, bytes)) return *before;

  std::string where = "is not device memory; is it a host pointer?";
  if (before != nullptr && address - before->base < before->size + gap_bytes / 2) {
    where = format("is at offset {} of an allocation of {} bytes", address - before->base,
                   before->size);
  } else if (after != allocations.end() && after->first - address < gap_bytes / 2) {
    where = format("is {} bytes before an allocation", after->first - address);
  } else if (was_in_use) {
    where = "is in no allocation; was it freed?";
  } else if (address < gap_bytes) {
    where = "goes through a null pointer";
  }
  throw Failure(CUDA_ERROR_ILLEGAL_ADDRESS,
                format("an access to {} bytes at {:#x} {}", bytes, address, where));
}

}  // namespace ptxrt::emulator
