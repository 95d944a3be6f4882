// Moves, and conversions between address spaces.
#include "instructions/lanewise.hpp"

namespace ptxrt::emulator {
namespace move_family {
namespace {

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

void emit_move(Decoder& d, Slot to, Slot from) {
  compute_on(d, {to, from}, [](std::uint64_t bits) { return bits; });
}

void decode_mov(Decoder& d) {
  const ptx::Type type = d.take_type();
  const bool is_vector = d.take_one_of({".v2", ".v4"}).has_value() || type.size == 16;
  d.set_flow(DataFlow::Kind::move);
  d.require_all_taken();
  d.require_operands(2);
  const auto to = d.elements(d.operand(0));
  const auto from = d.elements(d.operand(1));
  if (to.size() == 1 && from.size() == 1)
    return emit_move(d, d.destination(to[0]), d.source(from[0], type));
  if (is_vector && to.size() == from.size()) {
    // The move goes through temporaries, since its two sides may share registers.
    std::vector<Slot> values;
    for (const auto& value : from)
      emit_move(d, values.emplace_back(d.scopes().temporary()), d.source(value, type));
    for (std::size_t i = 0; i < to.size(); ++i) emit_move(d, d.destination(to[i]), values[i]);
    return;
  }

  const bool packs = to.size() == 1;
  const auto& parts = packs ? from : to;
  if (is_vector || (parts.size() != 2 && parts.size() != 4) || (!packs && from.size() != 1))
    d.unsupported();
  const ptx::Type part_type{"", ptx::Type::Kind::bits, type.size / parts.size()};
  Instruction instruction{.handler = packs ? move_parts<true> : move_parts<false>,
                          .slots = {packs ? d.destination(to[0]) : d.source(from[0], type)},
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

/// mapa d, address, rank: the same shared address in another block of the cluster.
void decode_mapa(Decoder& d) {
  d.take_space();
  d.take_type();
  compute(d, [](Address address, std::uint32_t rank) {
    return (address & ~(window_bytes - shared_rank_stride)) |
           rank * shared_rank_stride % window_bytes;
  });
}

void decode_getctarank(Decoder& d) {
  d.take_space();
  d.take_type();
  compute(d, [](std::uint32_t address) { return address / shared_rank_stride; });
}

/// Constants and a kernel's parameters lie within the global window too.
void decode_isspacep(Decoder& d) {
  if (d.take_one_of({".shared", ".shared::cta"})) {
    d.require_operands(2);
    return compute_on(d,
                      {d.destination(d.operand(0)), d.source(d.operand(1), ptx_type<Address>()),
                       d.scopes().special(Special::cluster_ctarank, 0)},
                      [](Address address, Address rank) {
                        return (address - shared_window) / shared_rank_stride == rank;
                      });
  }
  const auto is_in = [](Mode mode, Address address) {
    const auto wanted = static_cast<ptx::Space>(mode.value);
    const ptx::Space space = space_of(address);
    return space == wanted || (wanted == ptx::Space::global &&
                               (space == ptx::Space::constant || space == ptx::Space::param));
  };
  compute(d, is_in, static_cast<std::uint32_t>(d.take_space()));
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"mov", decode_mov},
    {"cvta", decode_cvta},
    {"mapa", decode_mapa},
    {"getctarank", decode_getctarank},
    {"isspacep", decode_isspacep},
});

}  // namespace
}  // namespace move_family

std::span<const Opcode> move_opcodes() { return move_family::opcodes; }

}  // namespace ptxrt::emulator
