// Instructions in which the lanes of a warp exchange values. Each becomes two: the lanes gather,
// and then each computes its result from what the others offered.
#include "emulator/instructions/lanewise.hpp"

namespace ptxrt::emulator {
namespace {

enum class Shuffle { up, down, butterfly, indexed };

/// The lane that `lane` reads from, if it is in range. `bounds` packs a clamp and a segment mask.
std::optional<unsigned> shuffle_source(Shuffle mode, unsigned lane, unsigned b, unsigned bounds) {
  const unsigned segment = (bounds >> 8U) % warp_size;
  const unsigned limit = (lane & segment) | (bounds % warp_size & ~segment);
  b %= warp_size;
  if (mode == Shuffle::up) return lane >= limit + b ? std::optional(lane - b) : std::nullopt;
  unsigned source = (lane & segment) | (b & ~segment);
  if (mode == Shuffle::down) source = lane + b;
  if (mode == Shuffle::butterfly) source = lane ^ b;
  return source <= limit ? std::optional(source) : std::nullopt;
}

void shuffle(const Instruction& in, Warp& warp, LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    const auto source = shuffle_source(static_cast<Shuffle>(in.mode), lane,
                                       from_bits<unsigned>(warp[in.slots[2]][lane]),
                                       from_bits<unsigned>(warp[in.slots[3]][lane]));
    warp[in.slots[0]][lane] = warp.offered(source.value_or(lane));
    warp[in.slots[1]][lane] = to_bits(source.has_value());
  });
}

/// shfl.sync.MODE.b32 d[|p], a, b, c, members
void decode_shfl(Decoder& d) {
  const auto mode = d.take_one_of({".up", ".down", ".bfly", ".idx"});
  if (!mode || !d.take(".sync")) d.unsupported();
  const ptx::Type type = d.take_type();
  d.require_operands(5);
  const ptx::Operand& target = d.operand(0);
  const bool pair = target.kind == ptx::Operand::Kind::pair;
  const Instruction finish{.action = shuffle,
                           .slots = {d.destination(pair ? target.parts[0] : target),
                                     pair ? d.destination(target.parts[1]) : d.scopes().temporary(),
                                     d.source(d.operand(2), type), d.source(d.operand(3), type)},
                           .mode = *mode};
  emit_gather(d, d.source(d.operand(1), type), d.source(d.operand(4), type));
  d.emit(finish);
}

void vote(const Instruction& in, Warp& warp, LaneMask lanes) {
  LaneMask ayes = 0;
  for_each_lane(all_lanes, [&](unsigned lane) {
    if (from_bits<bool>(warp.offered(lane))) ayes |= 1U << lane;
  });
  for_each_lane(lanes, [&](unsigned lane) {
    const LaneMask ballot = ayes & warp.members(lane);
    const bool all = ballot == warp.members(lane);
    const std::array results{to_bits(all), to_bits(ballot != 0), to_bits(all || ballot == 0),
                             to_bits(ballot)};
    warp[in.slots[0]][lane] = results.at(in.mode);
  });
}

/// vote.sync.MODE d, [!]a, members
void decode_vote(Decoder& d) {
  const auto mode = d.take_one_of({".all", ".any", ".uni", ".ballot"});
  if (!mode || !d.take(".sync")) d.unsupported();
  d.take_type();
  d.require_operands(3);
  emit_gather(d, d.source(d.operand(1), ptx_type<bool>()),
              d.source(d.operand(2), ptx_type<LaneMask>()));
  d.emit({.action = vote, .slots = {d.destination(d.operand(0))}, .mode = *mode});
}

void decode_activemask(Decoder& d) {
  d.take_type();
  d.emit({.action =
              [](const Instruction& in, Warp& warp, LaneMask lanes) {
                for_each_lane(lanes, [&](unsigned lane) { warp[in.slots[0]][lane] = lanes; });
              },
          .slots = {d.destination(d.operand(0))}});
}

constexpr auto opcodes = std::to_array<Opcode>(
    {{"shfl", decode_shfl}, {"vote", decode_vote}, {"activemask", decode_activemask}});

}  // namespace

void emit_gather(Decoder& decoder, Slot value, Slot members) {
  decoder.emit(
      {.action = [](const Instruction& in, Warp& warp,
                    LaneMask lanes) { warp.gather(lanes, warp[in.slots[0]], warp[in.slots[1]]); },
       .slots = {value, members}});
}

std::span<const Opcode> collective_opcodes() { return opcodes; }

}  // namespace ptxrt::emulator
