#pragma once

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "addresses.hpp"

namespace ptxrt::emulator {

/// How an allocation was made, which decides the one call that may free it.
enum class AllocationKind {
  device,
  variable,
  mapped,
  pinned,
  registered,
  managed,
  managed_variable
};

struct AllocationInfo {
  Segment segment;
  AllocationKind kind = AllocationKind::device;
  unsigned flags = 0;  ///< Those of cuMemHostAlloc or cuMemHostRegister.

  [[nodiscard]] bool is_pinned() const {
    return kind == AllocationKind::pinned || kind == AllocationKind::registered;
  }
  [[nodiscard]] bool is_managed() const {
    return kind == AllocationKind::managed || kind == AllocationKind::managed_variable;
  }
};

/// The device's global and constant memory, and the pinned host memory that it can reach. The host
/// changes it only between launches; kernels may use its heap from any thread.
class GlobalMemory {
 public:
  explicit GlobalMemory(bool tracks_writes) : tracks_writes_(tracks_writes) {}

  /// The device's memory size, which is the host's.
  static std::size_t capacity();
  static std::size_t page_bytes();
  [[nodiscard]] std::size_t used() const { return used_; }

  /// Allocates device memory. Addresses are never reused, so a use after free faults.
  Address allocate(std::size_t bytes);

  /// The two halves of allocate(), for a graph, whose memory has one address in every launch.
  static Address reserve(std::size_t bytes);
  void allocate_at(Address reserved, std::size_t bytes);

  /// Variables, pinned memory and managed memory start zeroed, and count as initialised. The
  /// address of pinned or managed memory is its host pointer. Under the sanitizer, such memory
  /// shares no page with anything else.
  Address allocate_variable(ptx::Space space, std::size_t bytes);
  Address allocate_on_host(AllocationKind kind, std::size_t bytes, unsigned flags = 0);

  /// Pins memory that the caller owns.
  void register_host_memory(void* host, std::size_t bytes, unsigned flags);

  /// Makes a reserved range device memory, whose storage the caller owns. It counts as initialised.
  void map(const Segment& range) { insert({{range, AllocationKind::mapped}}); }

  /// Unless `base` starts an allocation of this kind, free() throws and try_free() returns false.
  void free(Address base, AllocationKind kind);
  bool try_free(Address base, AllocationKind kind) noexcept;

  /// Frees everything, and gives the heap its default size again.
  void clear();

  /// Device-side malloc() and free(). A full heap gives 0.
  Address allocate_on_heap(std::size_t bytes);
  void free_on_heap(Address base);

  [[nodiscard]] std::size_t heap_bytes() const { return heap_bytes_; }
  void set_heap_bytes(std::size_t bytes);

  /// The allocation that holds the whole range. If none does, a Failure describes the nearest.
  [[nodiscard]] Segment find(Address address, std::size_t bytes) const;

  /// The allocation, outside the heap, that holds the whole range; null if none does.
  [[nodiscard]] const AllocationInfo* holder_of(Address address, std::size_t bytes = 1) const;

  /// Whether the address is one that the host cannot follow, allocated or not.
  static bool is_device_address(Address address);

  /// Lets find() reach another device's memory. Returns false if it could before.
  bool add_peer(const GlobalMemory& peer);

  /// As find(), for a thread that does not hold this device's context.
  [[nodiscard]] std::optional<Segment> find_for_peer(Address address, std::size_t bytes) const;

  /// The size of the allocation that starts at this address, if one does.
  [[nodiscard]] std::optional<std::size_t> size_at(Address base) const;

 private:
  static constexpr std::size_t default_heap_bytes = std::size_t{8} << 20U;  // As on a GPU.

  struct Allocation : AllocationInfo {
    std::unique_ptr<void, decltype(&std::free)> storage{nullptr, &std::free};
  };
  using Allocations = std::map<Address, Allocation>;

  static Allocation allocate_storage(std::size_t bytes, bool tracked, std::size_t alignment);
  static Segment find_in(const Allocations& allocations, Address address, std::size_t bytes,
                         bool was_in_use);
  static bool overlaps(const Allocations& allocations, Address address, std::size_t bytes);
  Address insert(AllocationKind kind, std::size_t bytes, Address base, unsigned flags = 0);
  Address insert(Allocation allocation);
  [[nodiscard]] Address free_constant_address(std::size_t bytes) const;

  bool tracks_writes_;
  Allocations allocations_;
  mutable std::mutex peer_mutex_;  ///< Held to change `allocations_`, and by peers to read them.
  std::vector<const GlobalMemory*> peers_;
  std::size_t used_ = 0;

  mutable std::mutex heap_mutex_;
  Allocations heap_;
  Address next_on_heap_ = first_heap_address;
  std::size_t heap_bytes_ = default_heap_bytes;
  std::size_t heap_used_ = 0;

  /// Freed heap storage, by size class. It is kept, since a racing thread may still use it.
  std::map<std::size_t, std::vector<Allocation>> free_lists_;
};

}  // namespace ptxrt::emulator
