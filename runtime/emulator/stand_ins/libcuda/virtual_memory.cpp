// Virtual memory management, on the host's own. A reservation has a host range behind it, physical
// memory is shared memory of the host, and a mapping maps that a second time, into that range.
#include <sys/mman.h>

#include <map>

#include "libcuda/bodies.hpp"

namespace ptxrt::emulator {
namespace {

constexpr std::size_t page_bytes = std::size_t{2} << 20U;  // As on a GPU.

struct Unmap {
  std::size_t bytes;

  void operator()(std::byte* host) const { munmap(host, bytes); }
};

using Physical = std::unique_ptr<std::byte, Unmap>;

struct Mapping {
  std::size_t bytes;
  bool is_accessible = false;
};

struct Reservation {
  /// Lets the current context reach the accessible mappings. An access may span those that touch.
  void publish();

  /// The mappings that make up a range. Throws unless they cover it exactly.
  std::vector<Address> mappings_of(Address address, std::size_t bytes) const;

  Segment range;
  std::map<Address, Mapping> mappings{};
  std::vector<Address> published{};
};

/// The lock is taken before a context's.
struct AddressSpace {
  support::Mutex mutex;
  std::map<Address, Reservation> reservations;
  HandleTable<CUmemGenericAllocationHandle, Physical> physical{"allocation"};

  Reservation& holding(Address address, std::size_t bytes) {
    const auto after = reservations.upper_bound(address);
    require_valid(
        after != reservations.begin() && std::prev(after)->second.range.holds(address, bytes),
        "the range is not reserved");
    return std::prev(after)->second;
  }
};

AddressSpace& address_space() {
  return support::singleton([] { return AddressSpace{}; });
}

void require_whole_pages(std::size_t bytes) {
  require_valid(bytes != 0 && bytes % page_bytes == 0,
                "the size is not a multiple of the granularity");
}

void require_device_memory(const CUmemAllocationProp& properties) {
  require_valid(properties.type == CU_MEM_ALLOCATION_TYPE_PINNED, "the type must be pinned");
  if (properties.location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
      properties.requestedHandleTypes != CU_MEM_HANDLE_TYPE_NONE)
    throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator maps only private device memory");
  context_of(properties.location.id);
}

std::byte* checked_mapping(void* host) {
  if (host == MAP_FAILED) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  return static_cast<std::byte*>(host);
}

/// Without a place, the system chooses one.
std::byte* reserve_on_host(std::byte* place, std::size_t bytes) {
  const int flags =
      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (place != nullptr ? MAP_FIXED : 0);
  return checked_mapping(mmap(place, bytes, PROT_NONE, flags, -1, 0));
}

void Reservation::publish() {
  with_any_context(0, [&] {
    const LockedContext context(AfterFault::works);
    for (const Address base : std::exchange(published, {}))
      context->memory.try_free(base, AllocationKind::mapped);
    for (auto next = mappings.begin(); next != mappings.end(); ++next) {
      if (!next->second.is_accessible) continue;
      const Address base = next->first;
      std::size_t bytes = next->second.bytes;
      for (auto after = std::next(next);
           after != mappings.end() && after->first == base + bytes && after->second.is_accessible;
           next = after++)
        bytes += after->second.bytes;
      context->memory.map(range.part(published.emplace_back(base), bytes));
    }
  });
}

std::vector<Address> Reservation::mappings_of(Address address, std::size_t bytes) const {
  std::vector<Address> found;
  Address at = address;
  for (; at < address + bytes && mappings.contains(at); at += mappings.at(at).bytes)
    found.push_back(at);
  require_valid(at == address + bytes, "the range is not made of whole mappings");
  return found;
}

}  // namespace

void api::granularity(std::size_t* bytes, const CUmemAllocationProp* properties,
                      CUmemAllocationGranularity_flags /*minimum_or_recommended*/) {
  require_device_memory(deref(properties));
  deref(bytes) = page_bytes;
}

void api::address_reserve(CUdeviceptr* address, std::size_t bytes, std::size_t alignment,
                          CUdeviceptr /*hint*/, unsigned long long flags) {
  CUdeviceptr& reserved = deref(address);
  require_whole_pages(bytes);
  require_valid(flags == 0 && (alignment & (alignment - 1)) == 0,
                "the flags or the alignment are wrong");
  alignment = std::max(alignment, page_bytes);
  constexpr std::size_t max_bytes = std::size_t{1} << 40U;
  if (bytes > max_bytes || alignment > max_bytes) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  std::byte* const host = reserve_on_host(nullptr, bytes);
  reserved = align_up(GlobalMemory::reserve(bytes + alignment), alignment);
  const std::lock_guard lock(address_space().mutex);
  address_space().reservations.emplace(reserved, Reservation{{reserved, bytes, host}});
}

void api::address_free(CUdeviceptr address, std::size_t bytes) {
  const std::lock_guard lock(address_space().mutex);
  const Reservation& reservation = address_space().holding(address, bytes);
  require_valid(bytes == reservation.range.size && reservation.mappings.empty(),
                "the range is not a whole reservation without mappings");
  munmap(reservation.range.host, bytes);
  address_space().reservations.erase(address);
}

void api::physical_create(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                          const CUmemAllocationProp* properties, unsigned long long flags) {
  CUmemGenericAllocationHandle& created = deref(handle);
  require_whole_pages(bytes);
  require_device_memory(deref(properties));
  require_valid(flags == 0, "the flags must be 0");
  if (bytes > GlobalMemory::capacity()) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  void* const host =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  created = address_space().physical.add(checked_mapping(host), Unmap{bytes});
}

/// The memory lives on for as long as it is mapped.
void api::physical_release(CUmemGenericAllocationHandle handle) {
  address_space().physical.remove(handle);
}

void api::map(CUdeviceptr address, std::size_t bytes, std::size_t offset,
              CUmemGenericAllocationHandle handle, unsigned long long flags) {
  const std::lock_guard lock(address_space().mutex);
  const Physical& physical = address_space().physical.at(handle);
  require_whole_pages(bytes);
  require_valid(offset == 0 && flags == 0 && bytes <= physical.get_deleter().bytes &&
                    address % page_bytes == 0,
                "the address, the size, the offset or the flags are wrong");
  Reservation& reservation = address_space().holding(address, bytes);
  if (const auto after = reservation.mappings.lower_bound(address + bytes);
      after != reservation.mappings.begin()) {
    const auto& [base, before] = *std::prev(after);
    require_valid(base + before.bytes <= address, "part of the range is mapped already");
  }
  // An old size of 0 makes a second mapping of the same pages.
  checked_mapping(mremap(physical.get(), 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                         reservation.range.at(address)));
  reservation.mappings.emplace(address, Mapping{bytes});
}

void api::unmap(CUdeviceptr address, std::size_t bytes) {
  const std::lock_guard lock(address_space().mutex);
  Reservation& reservation = address_space().holding(address, bytes);
  for (const Address base : reservation.mappings_of(address, bytes))
    reservation.mappings.erase(base);
  reservation.publish();
  reserve_on_host(reservation.range.at(address), bytes);
}

/// Read-only access lets kernels write too.
void api::set_access(CUdeviceptr address, std::size_t bytes, const CUmemAccessDesc* given,
                     std::size_t count) {
  const std::lock_guard lock(address_space().mutex);
  Reservation& reservation = address_space().holding(address, bytes);
  for (const CUmemAccessDesc& access : array_argument(given, count)) {
    require_valid(access.location.type == CU_MEM_LOCATION_TYPE_DEVICE, "the location is no device");
    context_of(access.location.id);
    for (const Address base : reservation.mappings_of(address, bytes))
      reservation.mappings.at(base).is_accessible = access.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE;
  }
  reservation.publish();
}

}  // namespace ptxrt::emulator
