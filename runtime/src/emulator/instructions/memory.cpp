// Loads, stores and atomics. The address's base is in the first slot, and the values follow.
#include <cstring>

#include "emulator/arithmetic/real.hpp"

namespace ptxrt::emulator {
namespace {

using ptx::Space;

// Instruction::mode: how many values, or which atomic operation; and whether the address has 32
// bits.
constexpr std::uint32_t narrow_address = 1U << 8U;
constexpr unsigned low_bits(const Instruction& in) { return in.mode % narrow_address; }

/// Calls `access(lane, host memory)` for each lane.
template <Space In, class Access>
void for_each_access(const Instruction& in, Warp& warp, LaneMask lanes, std::size_t bytes,
                     Access access) {
  const Row& base = warp[in.slots[0]];
  const Address mask = (in.mode & narrow_address) != 0 ? window_bytes - 1 : ~Address{0};
  for_each_lane(lanes, [&](unsigned lane) {
    access(lane, warp.locate<In>((base[lane] + in.immediate) & mask, bytes, lane));
  });
}

template <class T>
T read(const std::byte* memory) {
  T value;
  std::memcpy(&value, memory, sizeof value);
  return value;
}

template <class T>
void write(std::byte* memory, T value) {
  std::memcpy(memory, &value, sizeof value);
}

template <class T, Space In>
struct Load {
  static void run(const Instruction& in, Warp& warp, LaneMask lanes) {
    const unsigned count = low_bits(in);
    for_each_access<In>(in, warp, lanes, count * sizeof(T), [&](unsigned lane, std::byte* memory) {
      for (unsigned i = 0; i < count; ++i) {
        warp[in.slots[i + 1]][lane] = to_bits(read<T>(memory + i * sizeof(T)));
      }
    });
  }
};

template <class T, Space In>
struct Store {
  static void run(const Instruction& in, Warp& warp, LaneMask lanes) {
    const unsigned count = low_bits(in);
    for_each_access<In>(in, warp, lanes, count * sizeof(T), [&](unsigned lane, std::byte* memory) {
      for (unsigned i = 0; i < count; ++i) {
        write(memory + i * sizeof(T), from_bits<T>(warp[in.slots[i + 1]][lane]));
      }
    });
  }
};

enum class Update {
  add,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  swap_if,
  min,
  max,
  increment,
  decrement
};

template <class T>
T updated(Update update, T old, T b, T c) {
  if constexpr (std::is_floating_point_v<T>) {
    return finished({}, old + b);
  } else {
    switch (update) {
      case Update::add:
        return from_bits<T>(to_bits(old) + to_bits(b));
      case Update::bit_and:
        return old & b;
      case Update::bit_or:
        return old | b;
      case Update::bit_xor:
        return old ^ b;
      case Update::exchange:
        return b;
      case Update::swap_if:
        return old == b ? c : old;
      case Update::min:
        return std::min(old, b);
      case Update::max:
        return std::max(old, b);
      case Update::increment:
        return old >= b ? 0 : old + 1;
      case Update::decrement:
        break;
    }
    return old == 0 || old > b ? b : from_bits<T>(to_bits(old) - 1);
  }
}

/// One thread runs at a time, so reading and then writing is atomic.
template <class T, Space In>
struct Atomic {
  static void run(const Instruction& in, Warp& warp, LaneMask lanes) {
    for_each_access<In>(in, warp, lanes, sizeof(T), [&](unsigned lane, std::byte* memory) {
      const T old = read<T>(memory);
      write(memory,
            updated(static_cast<Update>(low_bits(in)), old, from_bits<T>(warp[in.slots[2]][lane]),
                    from_bits<T>(warp[in.slots[3]][lane])));
      warp[in.slots[1]][lane] = to_bits(old);
    });
  }
};

template <template <class, Space> class Access, class T>
Action action_in(Space space) {
  if (space == Space::shared) return Access<T, Space::shared>::run;
  if (space == Space::local) return Access<T, Space::local>::run;
  if (space == Space::param) return Access<T, Space::param>::run;
  return space == Space::generic ? Access<T, Space::generic>::run : Access<T, Space::global>::run;
}

/// Takes what every access has. Memory is sequentially consistent here, which meets any ordering.
Instruction begin_access(Decoder& d, const ptx::Operand& operand, Space space, unsigned mode) {
  d.ignore({".weak", ".volatile", ".relaxed", ".acquire", ".release", ".acq_rel", ".cta", ".gpu",
            ".sys", ".nc", ".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt", ".L1::", ".L2::"});
  d.require_all_taken();
  if (operand.kind != ptx::Operand::Kind::address) d.invalid("an address needs square brackets");
  const AddressOperand address = d.address(operand, space);
  return {.slots = {address.base},
          .immediate = address.offset,
          .mode = mode | (address.narrow ? narrow_address : 0)};
}

void decode_transfer(Decoder& d) {
  const bool loads = d.opcode() != "st";
  const Space space = d.take_space();
  const ptx::Type type = d.take_type();
  const auto vector = d.take_one_of({".v2", ".v4"});
  const unsigned count = vector ? 2U << *vector : 1;
  if (!loads && (space == Space::param || space == Space::constant)) d.unsupported("calls");

  Instruction instruction = begin_access(d, d.operand(loads ? 1 : 0), space, count);
  const ptx::Operand& values = d.operand(loads ? 0 : 1);
  const bool braced = values.kind == ptx::Operand::Kind::vector;
  if ((braced ? values.parts.size() : 1) != count) d.unsupported();
  for (unsigned i = 0; i < count; ++i) {
    const ptx::Operand& value = braced ? values.parts[i] : values;
    instruction.slots.at(i + 1) = loads ? d.destination(value) : d.source(value, type);
  }

  // Only a signed load cares about more than the size.
  const bool extends = loads && type.kind == ptx::Type::Kind::signed_integer && type.size < 8;
  if (extends) {
    with_type(TypeList<std::int8_t, std::int16_t, std::int32_t>{}, d, type,
              [&]<class T>(T) { instruction.action = action_in<Load, T>(space); });
  } else {
    with_type(TypeList<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>{}, d,
              {"", ptx::Type::Kind::bits, type.size}, [&]<class T>(T) {
                instruction.action = loads ? action_in<Load, T>(space) : action_in<Store, T>(space);
              });
  }
  d.emit(instruction);
}

/// atom d, [a], b[, c], and red, which has no d.
void decode_atomic(Decoder& d) {
  const Space space = d.take_space();
  const ptx::Type type = d.take_type();
  const auto update = d.take_one_of(
      {".add", ".and", ".or", ".xor", ".exch", ".cas", ".min", ".max", ".inc", ".dec"});
  if (!update || (type.kind == ptx::Type::Kind::floating && *update != 0)) d.unsupported();

  const std::size_t at = d.opcode() == "atom" ? 1 : 0;
  Instruction instruction = begin_access(d, d.operand(at), space, *update);
  const bool swaps = static_cast<Update>(*update) == Update::swap_if;
  instruction.slots[1] = at == 1 ? d.destination(d.operand(0)) : d.scopes().temporary();
  instruction.slots[2] = d.source(d.operand(at + 1), type);
  instruction.slots[3] = swaps ? d.source(d.operand(at + 2), type) : instruction.slots[2];
  with_type(TypeList<std::uint32_t, std::uint64_t, std::int32_t, std::int64_t, float, double>{}, d,
            type, [&]<class T>(T) { instruction.action = action_in<Atomic, T>(space); });
  d.emit(instruction);
}

void decode_fence(Decoder& d) { d.ignore({".sc", ".acq_rel", ".cta", ".gl", ".gpu", ".sys"}); }

constexpr auto opcodes = std::to_array<Opcode>({
    {"ld", decode_transfer},
    {"ldu", decode_transfer},
    {"st", decode_transfer},
    {"atom", decode_atomic},
    {"red", decode_atomic},
    {"membar", decode_fence},
    {"fence", decode_fence},
});

}  // namespace

std::span<const Opcode> memory_opcodes() { return opcodes; }

}  // namespace ptxrt::emulator
