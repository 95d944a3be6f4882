#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>

namespace ptxrt::emulator {

using Address = std::uint64_t;

// Generic addresses. They lie where Linux maps nothing, so that host code which dereferences a
// device pointer crashes as it would with a GPU. A window is another space, seen from the generic
// one.
constexpr Address window_bytes = Address{1} << 32U;
constexpr Address parameter_window = 0x1D00'0000'0000;
constexpr Address local_window = 0x1E00'0000'0000;
constexpr Address shared_window = 0x1F00'0000'0000;
constexpr Address first_global_address = 0x2000'0000'0000;

/// A range of addresses, and the host memory behind it.
struct Segment {
  Address base = 0;
  std::size_t size = 0;
  std::byte* host = nullptr;

  [[nodiscard]] bool holds(Address address, std::size_t bytes) const {
    return address - base < size && bytes <= size - (address - base);
  }
  [[nodiscard]] std::byte* at(Address address) const { return host + (address - base); }
};

/// The device's global memory, and the pinned host memory that it can reach.
class GlobalMemory {
 public:
  /// As much as the host has.
  static std::size_t capacity();
  [[nodiscard]] std::size_t used() const { return used_; }

  /// Zeroed. Addresses are never reused and have gaps between, so stray accesses hit nothing.
  Address allocate(std::size_t bytes);

  /// Zeroed too; its address is its host pointer.
  Address allocate_pinned(std::size_t bytes);

  void free(Address base);

  /// The allocation that holds the whole range. Otherwise throws a Failure that says what is near.
  [[nodiscard]] const Segment& find(Address address, std::size_t bytes) const;

 private:
  struct Allocation {
    Segment segment;
    std::unique_ptr<void, decltype(&std::free)> storage;
  };

  Allocation obtain(std::size_t bytes);
  Address insert(Allocation allocation, Address base);

  std::map<Address, Allocation> allocations_;
  Address next_ = first_global_address;
  std::size_t used_ = 0;
};

}  // namespace ptxrt::emulator
