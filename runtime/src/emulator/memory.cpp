#include "emulator/memory.hpp"

#include <unistd.h>

#include "emulator/failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

using support::format;

constexpr std::size_t block_alignment = 256;
constexpr std::size_t gap_bytes = std::size_t{1} << 16U;

}  // namespace

std::size_t GlobalMemory::capacity() {
  static const auto bytes =
      static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

GlobalMemory::Allocation GlobalMemory::obtain(std::size_t bytes) {
  // calloc, because it leaves large blocks untouched until they are used.
  std::size_t room = bytes + block_alignment;
  Allocation allocation{{},
                        {bytes <= capacity() - used_ ? std::calloc(room, 1) : nullptr, &std::free}};
  void* start = allocation.storage.get();
  if (start == nullptr) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  allocation.segment = {0, bytes,
                        static_cast<std::byte*>(std::align(block_alignment, bytes, start, room))};
  return allocation;
}

Address GlobalMemory::insert(Allocation allocation, Address base) {
  allocation.segment.base = base;
  used_ += allocations_.emplace(base, std::move(allocation)).first->second.segment.size;
  return base;
}

Address GlobalMemory::allocate(std::size_t bytes) {
  const Address base = insert(obtain(bytes), next_);
  next_ += (bytes / gap_bytes + 2) * gap_bytes;
  return base;
}

Address GlobalMemory::allocate_pinned(std::size_t bytes) {
  Allocation allocation = obtain(bytes);
  const auto base = reinterpret_cast<Address>(allocation.segment.host);
  return insert(std::move(allocation), base);
}

void GlobalMemory::free(Address base) {
  const auto found = allocations_.find(base);
  if (found == allocations_.end()) {
    throw Failure(CUDA_ERROR_INVALID_VALUE,
                  format("{:#x} is not the start of an allocation", base));
  }
  used_ -= found->second.segment.size;
  allocations_.erase(found);
}

const Segment& GlobalMemory::find(Address address, std::size_t bytes) const {
  const auto after = allocations_.upper_bound(address);
  const Segment* before =
      after == allocations_.begin() ? nullptr : &std::prev(after)->second.segment;
  if (before != nullptr && before->holds(address, bytes)) return *before;

  std::string where = "is not device memory; is it a host pointer?";
  if (before != nullptr && address - before->base < before->size + gap_bytes / 2) {
    where = format("is at offset {} of an allocation of {} bytes", address - before->base,
                   before->size);
  } else if (after != allocations_.end() && after->first - address < gap_bytes / 2) {
    where = format("is {} bytes before an allocation", after->first - address);
  } else if (address >= first_global_address && address < next_) {
    where = "is in no allocation; was it freed?";
  } else if (address < gap_bytes) {
    where = "goes through a null pointer";
  }
  throw Failure(CUDA_ERROR_ILLEGAL_ADDRESS,
                format("an access to {} bytes at {:#x} {}", bytes, address, where));
}

}  // namespace ptxrt::emulator
