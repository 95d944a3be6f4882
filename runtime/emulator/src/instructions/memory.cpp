// Loads, stores, cache hints and the stack. The slots of ld and st are the address and the values.
#include <algorithm>

#include "instructions/access.hpp"

namespace ptxrt::emulator {
namespace memory_family {
namespace {

using ptx::Space;

template <AccessKind Kind>
void sanitize(const Instruction& in, Warp& warp, LaneMask lanes) {
  const AccessMode mode = mode_of(in);
  const std::size_t size = mode.element_bytes;
  if (mode.releases) warp.races()->release(warp.number());
  for_each_lane(lanes, [&](unsigned lane) {
    const MemoryAccess memory = translate_lane(in, warp, lane, Kind, mode.detail * size);
    if constexpr (Kind == AccessKind::write) {
      std::array<std::byte, 32> values{};
      for (unsigned i = 0; i < mode.detail; ++i)
        std::memcpy(&values.at(i * size), &warp[in.slots.at(i + 1)][lane], size);
      check_write(warp, lane, memory, mode.strong, values.data());
      // The store happens now, so that the next lane's write is compared with it.
      if (memory.space == Space::shared) std::copy_n(values.begin(), memory.size, memory.host);
    } else if (static_cast<Space>(mode.space) != Space::param) {
      check_read(warp, lane, memory, mode.strong, size);
    }
  });
}

template <class T, Space In, AccessKind Kind>
void load_or_store_element(std::byte* memory, std::uint64_t& value) {
  if constexpr (In == Space::shared && Kind == AccessKind::read) {
    T read{};
    std::memcpy(&read, memory, sizeof read);
    value = to_bits(read);
  } else if constexpr (In == Space::shared) {
    std::memcpy(memory, &value, sizeof(T));
  } else if constexpr (Kind == AccessKind::read) {
    value = to_bits(as_atomic<T>(memory).load(std::memory_order_acquire));
  } else {
    as_atomic<T>(memory).store(from_bits<T>(value), std::memory_order_release);
  }
}

/// Runs a load or a store. `In` is shared, or generic for any other space, which the mode then
/// gives. The mode's `detail` is the vector width.
template <class T, Space In, AccessKind Kind>
void load_or_store(const Instruction& in, Warp& warp, LaneMask lanes) {
  const AccessMode mode = mode_of(in);
  if (warp.races() != nullptr) sanitize<Kind>(in, warp, lanes);
  if (mode.strong && Kind == AccessKind::read) warp.poll_memory();
  const RegisterRow& base = warp[in.slots[0]];
  const Address offset = in.immediate;
  const Address mask = address_mask(mode);
  const std::size_t bytes = mode.detail * sizeof(T);

  // Lanes nearly always access the same object, so only a lane outside it is fully translated.
  Segment object;
  const auto host_address = [&](unsigned lane) {
    const Address address = (base[lane] + offset) & mask;
    if (object.holds(address, bytes) && (address & (bytes - 1)) == 0) [[likely]]
      return object.at(address);
    const MemoryAccess found = translate_lane(in, warp, lane, Kind, bytes);
    object = found.object;
    return found.host;
  };
  if (mode.detail == 1) {
    RegisterRow& values = warp[in.slots[1]];
    return for_each_lane(lanes, [&](unsigned lane) {
      load_or_store_element<T, In, Kind>(host_address(lane), values[lane]);
    });
  }
  for_each_lane(lanes, [&](unsigned lane) {
    std::byte* const memory = host_address(lane);
    for (unsigned i = 0; i < mode.detail; ++i)
      load_or_store_element<T, In, Kind>(memory + i * sizeof(T), warp[in.slots[i + 1]][lane]);
  });
}

template <class T, AccessKind Kind>
Handler handler_for_space(AccessMode mode) {
  return static_cast<Space>(mode.space) == Space::shared ? load_or_store<T, Space::shared, Kind>
                                                         : load_or_store<T, Space::generic, Kind>;
}

void decode_load_or_store(Decoder& d) {
  const bool loads = d.opcode() != "st";
  AccessMode mode = take_access_mode(d);
  const ptx::Type type = d.take_type();
  const auto vector = d.take_one_of({".v2", ".v4"});
  mode.detail = static_cast<std::uint8_t>(vector ? 2U << *vector : 1);
  mode.element_bytes = static_cast<std::uint8_t>(type.size);
  if (mode.detail * type.size > 16) d.unsupported();

  Instruction instruction = begin_access(d, d.operand(loads ? 1 : 0), mode);
  const auto values = d.elements(d.operand(loads ? 0 : 1));
  if (values.size() != mode.detail) d.unsupported();
  for (unsigned i = 0; i < mode.detail; ++i)
    instruction.slots.at(i + 1) = loads ? d.destination(values[i]) : d.source(values[i], type);

  // Only a signed load cares about more than the size.
  if (loads && type.kind == ptx::Type::Kind::signed_integer && type.size < 8) {
    with_type(TypeList<std::int8_t, std::int16_t, std::int32_t>{}, d, type, [&]<class T>(T) {
      instruction.handler = handler_for_space<T, AccessKind::read>(mode);
    });
  } else {
    with_type(TypeList<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>{}, d,
              {"", ptx::Type::Kind::bits, type.size}, [&]<class T>(T) {
                instruction.handler = loads ? handler_for_space<T, AccessKind::read>(mode)
                                            : handler_for_space<T, AccessKind::write>(mode);
              });
  }
  d.emit(instruction);
}

/// Decodes a prefetch or another cache hint, which emits nothing.
void decode_hint(Decoder& d) {
  d.take_space();
  d.ignore({".L1", ".L2", ".L1::", ".L2::"});
}

void decode_createpolicy(Decoder& d) {
  d.ignore({".fractional", ".range", ".cvt", ".global", ".L2", ".L2::", ".b64"});
  compute_on(d, {d.destination(d.operand(0))}, [] { return 0; });
}

/// alloca d, size[, alignment], stacksave d, and stackrestore a.
void decode_stack(Decoder& d) {
  const ptx::Type type = d.take_type();
  const bool restores = d.opcode() == "stackrestore";
  const bool allocates = d.opcode() == "alloca";
  const std::uint64_t alignment = d.operand_count() == 3 ? d.operand(2).value : 0;
  const Handler resize = [](const Instruction& in, Warp& warp, LaneMask lanes) {
    for_each_lane(lanes, [&](unsigned lane) {
      warp.set_fault_lane(lane);
      Stack& stack = warp.memory().stack(lane);
      const std::size_t start = in.mode != 0 ? 0 : align_up(stack.size(), in.immediate);
      stack.resize(start + from_bits<std::uint32_t>(warp[in.slots[1]][lane]),
                   warp.races() != nullptr);
      warp[in.slots[0]][lane] = start;
    });
  };
  d.emit({.handler = resize,
          .slots = {restores ? d.scopes().temporary() : d.destination(d.operand(0)),
                    restores || allocates ? d.source(d.operand(restores ? 0 : 1), type)
                                          : d.scopes().constant(0)},
          .immediate = allocates ? std::clamp<std::uint64_t>(alignment, 8, Stack::max_bytes) : 1,
          .mode = restores ? 1U : 0U});
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"ld", decode_load_or_store},
    {"ldu", decode_load_or_store},
    {"st", decode_load_or_store},
    {"prefetch", decode_hint},
    {"prefetchu", decode_hint},
    {"applypriority", decode_hint},
    {"discard", decode_hint},
    {"createpolicy", decode_createpolicy},
    {"alloca", decode_stack},
    {"stacksave", decode_stack},
    {"stackrestore", decode_stack},
});

}  // namespace
}  // namespace memory_family

std::span<const Opcode> memory_opcodes() { return memory_family::opcodes; }

}  // namespace ptxrt::emulator
