// Moves, and conversions between address spaces.
#include "emulator/instructions/lanewise.hpp"

namespace ptxrt::emulator {
namespace {

using OperandKind = ptx::Operand::Kind;

/// mov.b64 d, {a, b} and its reverse. `mode` is the number of parts, and `immediate` their width.
template <bool Packs>
void move_parts(const Instruction& in, Warp& warp, LaneMask lanes) {
  const std::uint64_t mask = (std::uint64_t{1} << in.immediate) - 1;
  for_each_lane(lanes, [&](unsigned lane) {
    std::uint64_t whole = Packs ? 0 : warp[in.slots[0]][lane];
    for (unsigned i = 0; i < in.mode; ++i) {
      std::uint64_t& part = warp[in.slots.at(i + 1)][lane];
      if (Packs) whole |= (part & mask) << (i * in.immediate);
      if (!Packs) part = (whole >> (i * in.immediate)) & mask;
    }
    if (Packs) warp[in.slots[0]][lane] = whole;
  });
}

void decode_mov(Decoder& d) {
  const ptx::Type type = d.take_type();
  d.require_all_taken();
  d.require_operands(2);
  if (type.size > sizeof(std::uint64_t)) d.unsupported();
  const bool packs = d.operand(1).kind == OperandKind::vector;
  if (!packs && d.operand(0).kind != OperandKind::vector) {
    return compute_on(d, {d.destination(d.operand(0)), d.source(d.operand(1), type)},
                      [](std::uint64_t bits) { return bits; });
  }

  const auto& parts = d.operand(packs ? 1 : 0).parts;
  if (parts.size() != 2 && parts.size() != 4) d.unsupported();
  const ptx::Type part_type{"", ptx::Type::Kind::bits, type.size / parts.size()};
  Instruction instruction{
      .action = packs ? move_parts<true> : move_parts<false>,
      .slots = {packs ? d.destination(d.operand(0)) : d.source(d.operand(1), type)},
      .immediate = 8 * part_type.size,
      .mode = static_cast<std::uint32_t>(parts.size())};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    instruction.slots.at(i + 1) = packs ? d.source(parts[i], part_type) : d.destination(parts[i]);
  }
  d.emit(instruction);
}

void decode_cvta(Decoder& d) {
  const bool to_space = d.take(".to");
  const Address window = window_of(d.take_space());
  if (!d.take(".u64")) d.unsupported();
  d.require_operands(2);
  compute_on(d,
             {d.destination(d.operand(0)), d.source(d.operand(1), ptx_type<Address>()),
              d.scopes().constant(to_space ? 0 - window : window)},
             [](Address address, Address shift) { return address + shift; });
}

constexpr auto opcodes = std::to_array<Opcode>({{"mov", decode_mov}, {"cvta", decode_cvta}});

}  // namespace

std::span<const Opcode> move_opcodes() { return opcodes; }

}  // namespace ptxrt::emulator
