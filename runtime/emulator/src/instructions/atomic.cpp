// atom, red and fences. An atomic's slots are the address, the old value and the two operands.
#include "arithmetic/float_modifiers.hpp"
#include "arithmetic/half.hpp"
#include "instructions/access.hpp"

namespace ptxrt::emulator {
namespace atomic_family {
namespace {

/// An atomic's new value, from the old one and two operands. `global` is true in global memory.
using Update = std::uint64_t (*)(std::uint64_t old, std::uint64_t b, std::uint64_t c, bool global);

template <class Word>
std::uint64_t update_word(std::byte* memory, const auto& changed) {
  const auto word = as_atomic<Word>(memory);
  Word old = word.load();
  while (!word.compare_exchange_weak(old, static_cast<Word>(changed(old)))) continue;
  return old;
}

template <Update Change>
void atomic(const Instruction& in, Warp& warp, LaneMask lanes) {
  const AccessMode mode = mode_of(in);
  warp.poll_memory();
  if (mode.releases && warp.races() != nullptr) warp.races()->release(warp.number());
  for_each_lane(lanes, [&](unsigned lane) {
    const MemoryAccess memory =
        translate_lane(in, warp, lane, AccessKind::atomic, mode.element_bytes);
    if (warp.races() != nullptr) {
      // An exchange may initialise memory, so its read is not checked.
      if (mode.detail == 0) check_read(warp, lane, memory, true, memory.size);
      check_write(warp, lane, memory, true, nullptr);
      warp.races()->acquire(warp.number());
    }
    const auto changed = [&](std::uint64_t old) {
      return Change(old, warp[in.slots[2]][lane], warp[in.slots[3]][lane],
                    memory.space == ptx::Space::global);
    };
    warp[in.slots[1]][lane] = memory.size == 2   ? update_word<std::uint16_t>(memory.host, changed)
                              : memory.size == 4 ? update_word<std::uint32_t>(memory.host, changed)
                                                 : update_word<std::uint64_t>(memory.host, changed);
  });
}

template <class T, auto Operation>
std::uint64_t typed_update(std::uint64_t old, std::uint64_t b, std::uint64_t c, bool /*global*/) {
  return to_bits(Operation(from_bits<T>(old), from_bits<T>(b), from_bits<T>(c)));
}

/// atom.add for floats, which flushes subnormals in global memory.
template <class T>
std::uint64_t add_floats(std::uint64_t old, std::uint64_t b, std::uint64_t /*c*/, bool global) {
  const Mode mode{global ? flush_to_zero : 0};
  return to_bits(
      stored_result(mode, flushed(mode, from_bits<T>(old)) + flushed(mode, from_bits<T>(b))));
}

/// atom.add for f16x2. For a single f16, the caller keeps only the lower half.
std::uint64_t add_halves(std::uint64_t old, std::uint64_t b, std::uint64_t /*c*/, bool /*global*/) {
  const auto sum = [&](unsigned shift) -> std::uint64_t {
    return add_f16(from_bits<std::uint16_t>(old >> shift), from_bits<std::uint16_t>(b >> shift));
  };
  return sum(16) << 16U | sum(0);
}

constexpr auto add = [](auto old, auto b, auto) { return old + b; };
constexpr auto bit_and = [](auto old, auto b, auto) { return old & b; };
constexpr auto bit_or = [](auto old, auto b, auto) { return old | b; };
constexpr auto bit_xor = [](auto old, auto b, auto) { return old ^ b; };
constexpr auto exchange = [](auto, auto b, auto) { return b; };
constexpr auto compare_and_swap = [](auto old, auto b, auto c) { return old == b ? c : old; };
constexpr auto smaller = [](auto old, auto b, auto) { return std::min(old, b); };
constexpr auto larger = [](auto old, auto b, auto) { return std::max(old, b); };
constexpr auto increment = [](auto old, auto b, auto) { return old >= b ? 0 : old + 1; };
constexpr auto decrement = [](auto old, auto b, auto) { return old == 0 || old > b ? b : old - 1; };

template <auto Operation, class... Types>
Handler handler_for_type(const Decoder& d, const ptx::Type& type) {
  Handler handler = nullptr;
  with_type(TypeList<Types...>{}, d, type,
            [&]<class T>(T) { handler = atomic<typed_update<T, Operation>>; });
  return handler;
}

Handler take_operation(Decoder& d, const ptx::Type& type) {
  using std::int32_t, std::int64_t, std::uint16_t, std::uint32_t, std::uint64_t;
  if (type.kind == ptx::Type::Kind::floating) {
    if (!d.take(".add")) d.unsupported();
    if (type.name == "f32") return atomic<add_floats<float>>;
    if (type.name == "f64") return atomic<add_floats<double>>;
    if (type.name.starts_with("f16") && d.take(".noftz")) return atomic<add_halves>;
    d.unsupported();
  }
  if (type.size < 2 || type.size > 8) d.unsupported();
  if (d.take(".add")) return atomic<typed_update<uint64_t, add>>;
  if (d.take(".and")) return atomic<typed_update<uint64_t, bit_and>>;
  if (d.take(".or")) return atomic<typed_update<uint64_t, bit_or>>;
  if (d.take(".xor")) return atomic<typed_update<uint64_t, bit_xor>>;
  if (d.take(".exch")) return atomic<typed_update<uint64_t, exchange>>;
  if (d.take(".cas"))
    return handler_for_type<compare_and_swap, uint16_t, uint32_t, uint64_t>(d, type);
  if (d.take(".min"))
    return handler_for_type<smaller, int32_t, int64_t, uint32_t, uint64_t>(d, type);
  if (d.take(".max"))
    return handler_for_type<larger, int32_t, int64_t, uint32_t, uint64_t>(d, type);
  if (d.take(".inc")) return handler_for_type<increment, uint32_t>(d, type);
  if (d.take(".dec")) return handler_for_type<decrement, uint32_t>(d, type);
  d.unsupported();
}

/// atom d, [a], b[, c], and red, which has no d.
void decode_atomic(Decoder& d) {
  AccessMode mode = take_access_mode(d);
  const ptx::Type type = d.take_type();
  const bool swaps = d.has(".cas");
  mode.detail = d.has(".exch") ? 1 : 0;
  mode.element_bytes = static_cast<std::uint8_t>(type.size);
  const Handler handler = take_operation(d, type);

  const std::size_t at = d.opcode() == "atom" ? 1 : 0;
  Instruction instruction = begin_access(d, d.operand(at), mode);
  instruction.handler = handler;
  instruction.slots[1] = at == 1 ? d.destination(d.operand(0)) : d.scopes().temporary();
  instruction.slots[2] = d.source(d.operand(at + 1), type);
  instruction.slots[3] = swaps ? d.source(d.operand(at + 2), type) : instruction.slots[2];
  d.emit(instruction);
}

void decode_fence(Decoder& d) {
  d.ignore({".sc", ".acq_rel", ".acquire", ".release", ".cta", ".gl", ".gpu", ".sys"});
  d.emit({.handler = [](const Instruction&, Warp& warp, LaneMask) {
    // A host fence, in the form that ThreadSanitizer understands.
    static std::atomic<unsigned> fences;
    ++fences;
    warp.poll_memory();
    if (warp.races() != nullptr) warp.races()->release(warp.number());
  }});
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"atom", decode_atomic},
    {"red", decode_atomic},
    {"membar", decode_fence},
    {"fence", decode_fence},
});

}  // namespace
}  // namespace atomic_family

std::span<const Opcode> atomic_opcodes() { return atomic_family::opcodes; }

}  // namespace ptxrt::emulator
