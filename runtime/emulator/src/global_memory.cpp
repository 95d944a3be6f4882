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

std::size_t GlobalMemory::page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

GlobalMemory::Allocation GlobalMemory::allocate_storage(std::size_t bytes, bool tracked,
                                                        std::size_t alignment) {
  // calloc, because it leaves large blocks untouched until they are used.
  std::size_t room = (alignment > allocation_alignment ? align_up(bytes, alignment) : bytes) +
                     (tracked ? bytes : 0) + alignment;
  Allocation allocation{{}, {std::calloc(room, 1), &std::free}};
  void* start = allocation.storage.get();
  if (start == nullptr) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  auto* const host = static_cast<std::byte*>(std::align(alignment, bytes, start, room));
  allocation.segment = {0, bytes, host,
                        tracked ? reinterpret_cast<std::uint8_t*>(host + bytes) : nullptr};
  return allocation;
}

/// Adds an allocation at `base`. With a `base` of 0, its device address is its host address.
Address GlobalMemory::insert(AllocationKind kind, std::size_t bytes, Address base, unsigned flags) {
  if (bytes > capacity() - used_) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  Allocation allocation =
      allocate_storage(bytes, tracks_writes_ && kind == AllocationKind::device,
                       tracks_writes_ && base == 0 ? page_bytes() : allocation_alignment);
  allocation.kind = kind;
  allocation.flags = flags;
  allocation.segment.base = base != 0 ? base : reinterpret_cast<Address>(allocation.segment.host);
  return insert(std::move(allocation));
}

Address GlobalMemory::insert(Allocation allocation) {
  const Segment segment = allocation.segment;
  const std::lock_guard lock(peer_mutex_);
  allocations_.emplace(segment.base, std::move(allocation));
  used_ += segment.size;
  return segment.base;
}

Address GlobalMemory::reserve(std::size_t bytes) {
  constexpr std::size_t max_bytes = std::size_t{4} << 40U;
  if (bytes > max_bytes) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  return next_global_address.fetch_add(size_with_gap(bytes));
}

bool GlobalMemory::is_device_address(Address address) {
  // A long run's addresses could pass those where Linux puts the program.
  constexpr Address first_host_address = 0x5000'0000'0000;
  return address >= first_heap_address &&
         address < std::min<Address>(next_global_address, first_host_address);
}

bool GlobalMemory::overlaps(const Allocations& allocations, Address address, std::size_t bytes) {
  const auto after = allocations.lower_bound(address + bytes);
  if (after == allocations.begin()) return false;
  const Segment& before = std::prev(after)->second.segment;
  return before.base + std::max<std::size_t>(before.size, 1) > address;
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
  if (bytes > capacity()) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  return insert(AllocationKind::device, bytes, reserve(bytes));
}

Address GlobalMemory::allocate_variable(ptx::Space space, std::size_t bytes) {
  return insert(AllocationKind::variable, bytes,
                space == ptx::Space::constant ? free_constant_address(bytes) : reserve(bytes));
}

void GlobalMemory::allocate_at(Address reserved, std::size_t bytes) {
  if (allocations_.contains(reserved))
    throw Failure(CUDA_ERROR_INVALID_VALUE, "the graph's earlier allocation has not been freed");
  insert(AllocationKind::device, bytes, reserved);
}

Address GlobalMemory::allocate_on_host(AllocationKind kind, std::size_t bytes, unsigned flags) {
  return insert(kind, bytes, 0, flags);
}

void GlobalMemory::register_host_memory(void* host, std::size_t bytes, unsigned flags) {
  const auto base = std::bit_cast<Address>(host);
  if (bytes > capacity() - used_) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  if (overlaps(allocations_, base, bytes))
    throw Failure(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "");
  insert({{{base, bytes, static_cast<std::byte*>(host)}, AllocationKind::registered, flags}});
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
  if (bytes > heap_bytes_ || align_up(bytes + 1, 16) > heap_bytes_ - heap_used_) return 0;
  auto& free_list = free_lists_[size_class(bytes)];
  if (free_list.empty())
    free_list.push_back(allocate_storage(size_class(bytes), tracks_writes_, allocation_alignment));
  Address base = 0;
  do {
    if (next_on_heap_ + size_with_gap(bytes) > routine_window) next_on_heap_ = first_heap_address;
    base = std::exchange(next_on_heap_, next_on_heap_ + size_with_gap(bytes));
  } while (overlaps(heap_, base, size_with_gap(bytes)));

  Segment& segment = heap_.emplace(base, std::move(free_list.back())).first->second.segment;
  free_list.pop_back();
  segment.base = base;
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

void GlobalMemory::set_heap_bytes(std::size_t bytes) {
  if (bytes > capacity()) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  const std::lock_guard lock(heap_mutex_);
  if (!free_lists_.empty())
    throw Failure(CUDA_ERROR_INVALID_VALUE, "a kernel has used the heap already");
  heap_bytes_ = bytes;
}

void GlobalMemory::clear() {
  const std::scoped_lock lock(peer_mutex_, heap_mutex_);
  allocations_.clear();
  heap_.clear();
  free_lists_.clear();
  used_ = heap_used_ = 0;
  heap_bytes_ = default_heap_bytes;
}

const AllocationInfo* GlobalMemory::holder_of(Address address, std::size_t bytes) const {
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
  const AllocationInfo* holder = holder_of(address, bytes);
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
  return find_in(heap_, address, bytes, address < next_on_heap_);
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
