// Integer arithmetic that writes or reads the carry flag, for numbers wider than a register.
#include "arithmetic/formats.hpp"
#include "instructions/lanewise.hpp"

namespace ptxrt::emulator {
namespace carry_family {
namespace {

struct Addition {
  IntegerFormat format;
  bool subtracts;
};

/// Slots: the sum, the flag to write, the two terms, and the flag to read. A subtraction adds the
/// complement, so the GPU's flag means "no borrow" after it.
void add_with_carry(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto addition = settings_of<Addition>(in);
  const std::uint64_t mask = ones(addition.format.bits);
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint64_t a = warp[in.slots[2]][lane];
    const std::uint64_t b = warp[in.slots[3]][lane];
    const Uint128 sum =
        Uint128{a & mask} + ((addition.subtracts ? ~b : b) & mask) + (warp[in.slots[4]][lane] & 1U);
    warp[in.slots[0]][lane] = addition.format.wrapped(static_cast<std::uint64_t>(sum));
    warp[in.slots[1]][lane] = sum > mask ? 1 : 0;
  });
}

ptx::Type take_word_type(Decoder& d) {
  const ptx::Type type = d.take_type();
  if (!is_integer(type) || type.size < 4) d.unsupported();
  return type;
}

void emit_addition(Decoder& d, const ptx::Type& type, Slot a, Slot b) {
  const bool subtracts = d.opcode().starts_with("sub");
  Scopes& scopes = d.scopes();
  const Slot written = d.take(".cc") ? scopes.carry() : scopes.temporary();
  const Slot read = d.opcode().ends_with('c') ? scopes.carry() : scopes.constant(subtracts ? 1 : 0);
  d.emit(with_settings(
      {.handler = add_with_carry, .slots = {d.destination(d.operand(0)), written, a, b, read}},
      Addition{integer_format(type), subtracts}));
}

void decode_add(Decoder& d) {
  const ptx::Type type = take_word_type(d);
  d.require_operands(3);
  const Slot a = d.source(d.operand(1), type);
  emit_addition(d, type, a, d.source(d.operand(2), type));
}

struct Multiplication {
  IntegerFormat format;
  bool high;
};

void decode_mad(Decoder& d) {
  const ptx::Type type = take_word_type(d);
  const auto half = d.take_one_of({".lo", ".hi"});
  if (!half) d.unsupported();
  d.require_operands(4);
  const auto multiply = [](Multiplication multiplication, std::uint64_t a, std::uint64_t b) {
    const Uint128 whole = static_cast<Uint128>(multiplication.format.value_of(a)) *
                          static_cast<Uint128>(multiplication.format.value_of(b));
    return static_cast<std::uint64_t>(multiplication.high ? whole >> multiplication.format.bits
                                                          : whole);
  };
  const Slot term = d.scopes().temporary();
  compute_on(d, {term, d.source(d.operand(1), type), d.source(d.operand(2), type)}, multiply,
             Multiplication{integer_format(type), half == 1U});
  emit_addition(d, type, term, d.source(d.operand(3), type));
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"add", decode_add},
    {"addc", decode_add},
    {"sub", decode_add},
    {"subc", decode_add},
    {"mad", decode_mad},
    {"madc", decode_mad},
});

}  // namespace
}  // namespace carry_family

std::span<const Opcode> carry_opcodes() { return carry_family::opcodes; }

}  // namespace ptxrt::emulator
