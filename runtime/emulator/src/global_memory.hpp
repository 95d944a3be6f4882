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
enum class AllocationKind { device, pinned, managed, variable };

/// The device's global and constant memory, and the pinned host memory that it can reach. The host
/// changes it only between launches; kernels may use its heap from any thread.
class GlobalMemory {
 public:
  explicit GlobalMemory(bool tracks_writes) : tracks_writes_(tracks_writes) {}

  /// The device's memory size, which is the host's.
  static std::size_t capacity();
  [[nodiscard]] std::size_t used() const { return used_; }

  /// Allocates device memory. Addresses are never reused, so a use after free faults.
  Address allocate(std::size_t bytes);

  /// Variables and pinned memory start zeroed, and count as initialised. A pinned allocation's
  /// address is its host pointer.
  Address allocate_variable(ptx::Space space, std::size_t bytes);
  Address allocate_pinned(std::size_t bytes);
  Address allocate_managed(std::size_t bytes);  ///< As pinned memory is.

  /// Unless `base` starts an allocation of this kind, free() throws and try_free() returns false.
  void free(Address base, AllocationKind kind);
  bool try_free(Address base, AllocationKind kind) noexcept;

  /// Device-side malloc() and free(). The heap has a GPU's default 8 MiB; a full one gives 0.
  Address allocate_on_heap(std::size_t bytes);
  void free_on_heap(Address base);
  void empty_heap();

  /// The allocation that holds the whole range. If none does, a Failure describes the nearest.
  [[nodiscard]] Segment find(Address address, std::size_t bytes) const;
  [[nodiscard]] bool is_pinned(Address address) const;
  [[nodiscard]] bool is_managed(Address address, std::size_t bytes) const;

  /// Lets find() reach another device's memory. Returns false if it could before.
  bool add_peer(const GlobalMemory& peer);

  /// As find(), for a thread that does not hold this device's context.
  [[nodiscard]] std::optional<Segment> find_for_peer(Address address, std::size_t bytes) const;

  /// The size of the allocation that starts at this address, if one does.
  [[nodiscard]] std::optional<std::size_t> size_at(Address base) const;

 private:
  struct Allocation {
    Segment segment;
    std::unique_ptr<void, decltype(&std::free)> storage{nullptr, &std::free};
    AllocationKind kind = AllocationKind::device;
  };
  using Allocations = std::map<Address, Allocation>;

  static Allocation allocate_storage(std::size_t bytes, bool tracked);
  static Segment find_in(const Allocations& allocations, Address address, std::size_t bytes,
                         bool was_in_use);
  [[nodiscard]] const Allocation* holder_of(Address address, std::size_t bytes) const;
  Address insert(AllocationKind kind, std::size_t bytes, Address base);
  static Address next_global(std::size_t bytes);
  [[nodiscard]] Address free_constant_address(std::size_t bytes) const;

  bool tracks_writes_;
  Allocations allocations_;
  mutable std::mutex peer_mutex_;  ///< Held to change `allocations_`, and by peers to read them.
  std::vector<const GlobalMemory*> peers_;
  std::size_t used_ = 0;

  mutable std::mutex heap_mutex_;
  Allocations heap_;
  Address next_on_heap_ = first_heap_address;
  std::size_t heap_used_ = 0;

  /// Freed heap storage, by size class. It is kept, since a racing thread may still use it.
  std::map<std::size_t, std::vector<Allocation>> free_lists_;
};

}  // namespace ptxrt::emulator
