// Loads, stores, cache hints and the stack. The slots of ld and st are the address and the values.
#include <algorithm>

#include "instructions/access.hpp"

namespace ptxrt::emulator {
namespace memory_family {
namespace {

using ptx::Space;

void sanitize_store(const Instruction& in, Warp& warp, LaneMask lanes) {
  const AccessMode mode = mode_of(in);
  const std::size_t size = mode.element_bytes;
  Sanitizer& sanitizer = *warp.sanitizer();
  if (mode.releases) sanitizer.order().fence(warp, mode.to_grid);
  LaneTranslator translate(in, warp, AccessKind::write, mode.detail * size);
  for_each_lane(lanes, [&](unsigned lane) {
    const MemoryAccess& memory = translate(lane);
    std::array<std::byte, 32> values{};
    for (unsigned i = 0; i < mode.detail; ++i)
      std::memcpy(&values[i * size], &warp[in.slots[i + 1]][lane], sizeof(std::uint64_t));
    sanitizer.write(warp, lane, memory, mode.strong, values.data());
    for (unsigned i = 0; i < mode.detail && warp.shadow().has_undefined(); ++i)
      sanitizer.follow_store(warp, lane, in.slots[i + 1],
                             {memory.part(memory.base + i * size, size), memory.space});
  });
}

void sanitize_load(const Instruction& in, Warp& warp, LaneMask lanes) {
  const AccessMode mode = mode_of(in);
  const std::size_t size = mode.element_bytes;
  Sanitizer& sanitizer = *warp.sanitizer();
  for (unsigned i = 0; i < mode.detail; ++i) warp.shadow().set(in.slots[i + 1], lanes, defined);
  LaneTranslator translate(in, warp, AccessKind::read, mode.detail * size);
  for_each_lane(lanes, [&](unsigned lane) {
    const MemoryAccess& memory = translate(lane);
    // Of neighbouring lanes that read the same bytes, the first and the last stand for all.
    const auto repeats = [&](unsigned other) {
      return other < warp_size && (lanes >> other & 1U) != 0 &&
             translate.address_of(other) == translate.address_of(lane);
    };
    if (!repeats(lane - 1) || !repeats(lane + 1)) sanitizer.read(warp, lane, memory, mode.strong);
    // Unoptimised code copies empty structs, which are a byte that nothing writes.
    if (memory.written == nullptr || (memory.space == Space::local && memory.size == 1)) return;
    for (unsigned i = 0; i < mode.detail; ++i) {
      const Origin origin = sanitizer.origin_of(warp, lane, memory, i * size, size);
      if (origin != defined) warp.shadow().set(in.slots[i + 1], 1U << lane, origin);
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

/// A load or a store that is sanitized or strong.
template <Handler Plain, AccessKind Kind>
void with_ordering(const Instruction& in, Warp& warp, LaneMask lanes) {
  const AccessMode mode = mode_of(in);
  Sanitizer* const sanitizer = warp.sanitizer();
  if (sanitizer != nullptr)
    Kind == AccessKind::read ? sanitize_load(in, warp, lanes) : sanitize_store(in, warp, lanes);
  std::unique_lock lock(wide_access_mutex(), std::defer_lock);
  if (mode.strong && mode.detail > 1) lock.lock();
  Plain(in, warp, lanes);
  if (!mode.strong || Kind != AccessKind::read) return;
  warp.poll_memory();
  if (sanitizer != nullptr) sanitizer->order().observe(warp);
}

template <class T, AccessKind Kind>
Handler handler_for(const Decoder& d, AccessMode mode) {
  constexpr Handler generic = load_or_store<T, Space::generic, Kind>;
  if (mode.strong || d.scopes().program().has_flows) return with_ordering<generic, Kind>;
  return static_cast<Space>(mode.space) == Space::shared ? load_or_store<T, Space::shared, Kind>
                                                         : generic;
}

void decode_load_or_store(Decoder& d) {
  const bool loads = d.opcode() != "st";
  AccessMode mode = take_access_mode(d);
  ptx::Type type = d.take_type();
  const auto vector = d.take_one_of({".v2", ".v4"});
  mode.detail = static_cast<std::uint8_t>(vector ? 2U << *vector : 1);
  if (type.size == 16) {
    type.size /= 2;
    mode.detail *= 2;
  }
  d.set_flow(DataFlow::Kind::transfer);
  mode.element_bytes = static_cast<std::uint8_t>(type.size);
  if (mode.detail * type.size > 16) d.unsupported();

  Instruction instruction = begin_access(d, d.operand(loads ? 1 : 0), mode);
  const auto values = d.elements(d.operand(loads ? 0 : 1));
  if (values.size() != mode.detail) d.unsupported();
  for (unsigned i = 0; i < mode.detail; ++i)
    instruction.slots.at(i + 1) = loads ? d.destination(values[i]) : d.source(values[i], type);

  // Only a signed load cares about more than the size.
  if (loads && type.kind == ptx::Type::Kind::signed_integer && type.size < 8) {
    with_type(TypeList<std::int8_t, std::int16_t, std::int32_t>{}, d, type,
              [&]<class T>(T) { instruction.handler = handler_for<T, AccessKind::read>(d, mode); });
  } else {
    with_type(TypeList<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>{}, d,
              {"", ptx::Type::Kind::bits, type.size}, [&]<class T>(T) {
                instruction.handler = loads ? handler_for<T, AccessKind::read>(d, mode)
                                            : handler_for<T, AccessKind::write>(d, mode);
              });
  }
  d.emit(instruction);
}

/// Decodes a prefetch or another cache hint, which emits nothing.
void decode_hint(Decoder& d) {
  d.take_space();
  d.ignore({".L1", ".L2", ".L1::", ".L2::", ".tensormap"});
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
                   warp.sanitizer() != nullptr);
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
