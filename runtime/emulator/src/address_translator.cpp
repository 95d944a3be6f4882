#include "address_translator.hpp"

#include <algorithm>
#include <utility>

#include "failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

using ptx::Space;
using support::format;

Segment require_in_bounds(const Segment& whole, Space space, Address address, std::size_t bytes) {
  if (whole.holds(address, bytes)) return whole;
  throw Failure(
      CUDA_ERROR_ILLEGAL_ADDRESS,
      format("an access to {} bytes at offset {} of {} memory, which has {}", bytes,
             static_cast<std::int32_t>(address - whole.base), to_string(space), whole.size));
}

}  // namespace

void Stack::resize(std::size_t bytes, bool tracks_writes) {
  if (bytes > max_bytes) {
    throw Failure(CUDA_ERROR_HARDWARE_STACK_ERROR,
                  format("the thread's stack overflows its {} bytes", max_bytes));
  }
  bytes_.resize(bytes, poison_byte);
  if (tracks_writes) written_.resize(bytes);
}

MemoryAccess AddressTranslator::translate(Space space, AccessKind kind, Address address,
                                          std::size_t bytes, unsigned lane, std::size_t alignment) {
  if ((address & ((alignment != 0 ? alignment : bytes) - 1)) != 0) {
    throw Failure(CUDA_ERROR_MISALIGNED_ADDRESS,
                  format("an access to {} bytes at {:#x} is not aligned to its size",
                         std::max(bytes, alignment), address));
  }
  const Address given = address;
  if (space == Space::generic || space == Space::global) {
    const Space named = std::exchange(space, space_of(address));
    address -= window_of(space);
    if (named == Space::global && (space == Space::shared || space == Space::local))
      throw Failure(CUDA_ERROR_INVALID_ADDRESS_SPACE,
                    format("a global access to {} memory", to_string(space)));
  }
  if (space == Space::param && address < first_parameter / 2) space = Space::local;

  const bool read_only = space == Space::param || space == Space::constant;
  if ((read_only && kind != AccessKind::read) ||
      (space == Space::local && kind == AccessKind::atomic)) {
    throw Failure(
        CUDA_ERROR_INVALID_ADDRESS_SPACE,
        format("{} {} memory", read_only ? "a write to" : "an atomic on", to_string(space)));
  }
  if (space == Space::constant) address = constant_window + address % window_bytes;
  if (space == Space::global) note_global_use(address);
  Segment object = object_at(space, address, bytes, lane);
  const Segment part = object.part(address, bytes);
  object.base += given - address;
  return {part, space, space == Space::local ? Segment{} : object};
}

void AddressTranslator::note_global_use(Address address) {
  const bool is_new =
      std::exchange(recent_addresses_[address % recent_addresses_.size()], address) != address;
  global_use_ =
      std::max(global_use_, is_new ? GlobalUse::new_addresses : GlobalUse::same_addresses);
}

Segment AddressTranslator::object_at(Space space, Address address, std::size_t bytes,
                                     unsigned lane) {
  switch (space) {
    case Space::shared: {
      const Address rank = address / shared_rank_stride;
      return (rank < cluster_.size() ? cluster_[rank] : shared_).find(address, bytes);
    }
    case Space::local:
      return require_in_bounds(stack(lane).segment(), space, address, bytes);
    case Space::param:
      return require_in_bounds(
          {first_parameter, launch_.parameters.size(), launch_.parameters.data()}, space, address,
          bytes);
    default:
      return launch_.memory.find(address, bytes);
  }
}

}  // namespace ptxrt::emulator
