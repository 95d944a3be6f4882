// Warp collectives: shfl, vote, match, redux and elect. Each is decoded into two instructions. In
// the first the lanes synchronise and exchange values, and in the second each lane computes its
// result.
#include <algorithm>

#include "instructions/lanewise.hpp"
#include "sanitizer/sanitizer.hpp"

namespace ptxrt::emulator {
namespace collective_family {
namespace {

void read_active_lanes(const Instruction& in, Warp& warp, LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) { warp[in.slots[0]][lane] = lanes; });
}

/// The slot of the member mask: operand `at`, or without .sync, as before sm_70, the active lanes.
Slot members_of(Decoder& d, bool synchronises, std::size_t at) {
  d.require_operands(synchronises ? at + 1 : at);
  if (synchronises) return d.source(d.operand(at), ptx_type<LaneMask>());
  const Slot active = d.scopes().temporary();
  d.emit({.handler = read_active_lanes, .slots = {active}});
  return active;
}

/// The slots of d[|p].
std::array<Slot, 2> results_of(Decoder& d) {
  const ptx::Operand& target = d.operand(0);
  if (target.kind != ptx::Operand::Kind::pair)
    return {d.destination(target), d.scopes().temporary()};
  return {d.destination(target.parts[0]), d.destination(target.parts[1])};
}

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

/// A shuffle's slots are d, p, b, c and a.
std::optional<unsigned> source_lane(const Instruction& in, Warp& warp, unsigned lane) {
  return shuffle_source(static_cast<Shuffle>(in.mode), lane,
                        from_bits<unsigned>(warp[in.slots[2]][lane]),
                        from_bits<unsigned>(warp[in.slots[3]][lane]));
}

/// The lanes of another path may have put in another register, whose state is taken to be defined.
void sanitize_shuffle(const Instruction& in, Warp& warp, LaneMask lanes) {
  RegisterShadow& shadow = warp.shadow();
  std::array<Origin, warp_size> origins{};
  for_each_lane(lanes, [&](unsigned lane) {
    const unsigned from = source_lane(in, warp, lane).value_or(lane);
    if ((warp.synced_lanes() >> from & 1U) == 0) {
      origins[lane] = warp.sanitizer()->absent_lane(warp, lane, from);
    } else {
      origins[lane] = (lanes >> from & 1U) != 0 ? shadow.origin_of(in.slots[4], from) : defined;
    }
  });
  shadow.set(in.slots[1], lanes, defined);
  for_each_lane(lanes, [&](unsigned lane) { shadow.set(in.slots[0], 1U << lane, origins[lane]); });
}

void shuffle(const Instruction& in, Warp& warp, LaneMask lanes) {
  if (warp.sanitizer() != nullptr) sanitize_shuffle(in, warp, lanes);
  for_each_lane(lanes, [&](unsigned lane) {
    const auto source = source_lane(in, warp, lane);
    // A value from a lane that does not take part is undefined. An H100 gives 0.
    const unsigned from = source.value_or(lane);
    const bool takes_part = (warp.synced_lanes() >> from & 1U) != 0;
    warp[in.slots[0]][lane] = takes_part ? warp.exchanged(from) : 0;
    warp[in.slots[1]][lane] = to_bits(source.has_value());
  });
}

/// shfl[.sync].MODE.b32 d[|p], a, b, c[, members]
void decode_shfl(Decoder& d) {
  const auto mode = d.take_one_of({".up", ".down", ".bfly", ".idx"});
  if (!mode) d.unsupported();
  const ptx::Type type = d.take_type();
  const Slot members = members_of(d, d.take(".sync"), 4);
  const auto [value, in_range] = results_of(d);
  const Instruction finish{.handler = shuffle,
                           .slots = {value, in_range, d.source(d.operand(2), type),
                                     d.source(d.operand(3), type), d.source(d.operand(1), type)},
                           .mode = *mode};
  d.set_flow(DataFlow::Kind::transfer);
  emit_warp_sync(d, finish.slots[4], members);
  d.emit(finish);
}

void vote(const Instruction& in, Warp& warp, LaneMask lanes) {
  LaneMask true_lanes = 0;
  for_each_lane(all_lanes, [&](unsigned lane) {
    if (from_bits<bool>(warp.exchanged(lane))) true_lanes |= 1U << lane;
  });
  for_each_lane(lanes, [&](unsigned lane) {
    const LaneMask ballot = true_lanes & warp.members(lane);
    const bool all = ballot == warp.members(lane);
    const std::array results{to_bits(all), to_bits(ballot != 0), to_bits(all || ballot == 0),
                             to_bits(ballot)};
    warp[in.slots[0]][lane] = results.at(in.mode);
  });
}

/// vote[.sync].MODE d, [!]a[, members]
void decode_vote(Decoder& d) {
  const auto mode = d.take_one_of({".all", ".any", ".uni", ".ballot"});
  if (!mode) d.unsupported();
  d.take_type();
  const Slot members = members_of(d, d.take(".sync"), 2);
  emit_warp_sync(d, d.source(d.operand(1), ptx_type<bool>()), members);
  d.emit({.handler = vote, .slots = {d.destination(d.operand(0))}, .mode = *mode});
}

/// Runs match.sync. `immediate` masks the bits that are compared, and `mode` is 1 for .all.
void match(const Instruction& in, Warp& warp, LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    LaneMask alike = 0;
    for_each_lane(warp.members(lane), [&](unsigned other) {
      if (((warp.exchanged(other) ^ warp.exchanged(lane)) & in.immediate) == 0)
        alike |= 1U << other;
    });
    const bool all = alike == warp.members(lane);
    warp[in.slots[0]][lane] = all || in.mode == 0 ? alike : 0;
    warp[in.slots[1]][lane] = to_bits(all);
  });
}

/// match.MODE.sync d[|p], a, members
void decode_match(Decoder& d) {
  const auto mode = d.take_one_of({".any", ".all"});
  if (!mode || !d.take(".sync")) d.unsupported();
  const ptx::Type type = d.take_type();
  const auto [alike, all] = results_of(d);
  emit_warp_sync(d, d.source(d.operand(1), type), members_of(d, true, 2));
  d.emit({.handler = match,
          .slots = {alike, all},
          .immediate = type.size == 8 ? ~0ULL : ~0U,
          .mode = *mode});
}

/// Runs redux.sync. For signed values `immediate` is the sign bit, which comparisons flip.
void reduce(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto order = [&](std::uint32_t value) { return value ^ in.immediate; };
  for_each_lane(lanes, [&](unsigned lane) {
    auto a = from_bits<std::uint32_t>(warp.exchanged(lane));
    for_each_lane(warp.members(lane) & ~(1U << lane), [&](unsigned other) {
      const auto b = from_bits<std::uint32_t>(warp.exchanged(other));
      a = std::array{a + b, order(a) < order(b) ? a : b, order(a) > order(b) ? a : b, a & b, a | b,
                     a ^ b}
              .at(in.mode);
    });
    warp[in.slots[0]][lane] = a;
  });
}

/// redux.sync.OP d, a, members
void decode_redux(Decoder& d) {
  const auto mode = d.take_one_of({".add", ".min", ".max", ".and", ".or", ".xor"});
  const auto type = d.take_one_of({".s32", ".u32", ".b32"});
  if (!mode || !type || !d.take(".sync")) d.unsupported();
  emit_warp_sync(d, d.source(d.operand(1), ptx_type<std::uint32_t>()), members_of(d, true, 2));
  d.emit({.handler = reduce,
          .slots = {d.destination(d.operand(0))},
          .immediate = *type == 0 ? 1U << 31U : 0,
          .mode = *mode});
}

void elect(const Instruction& in, Warp& warp, LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    const unsigned leader = first_lane(warp.members(lane));
    warp[in.slots[0]][lane] = leader;
    warp[in.slots[1]][lane] = to_bits(lane == leader);
  });
}

/// elect.sync d|p, members
void decode_elect(Decoder& d) {
  if (!d.take(".sync")) d.unsupported();
  const auto [leader, is_leader] = results_of(d);
  const Slot members = members_of(d, true, 1);
  emit_warp_sync(d, members, members);
  d.emit({.handler = elect, .slots = {leader, is_leader}});
}

void decode_activemask(Decoder& d) {
  d.take_type();
  d.emit({.handler = read_active_lanes, .slots = {d.destination(d.operand(0))}});
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"shfl", decode_shfl},
    {"vote", decode_vote},
    {"match", decode_match},
    {"redux", decode_redux},
    {"elect", decode_elect},
    {"activemask", decode_activemask},
});

}  // namespace
}  // namespace collective_family

void emit_warp_sync(Decoder& decoder, Slot value, Slot members) {
  decoder.emit({.handler =
                    [](const Instruction& in, Warp& warp, LaneMask lanes) {
                      warp.sync_lanes(lanes, warp[in.slots[0]], warp[in.slots[1]]);
                    },
                .slots = {value, members}});
}

void emit_for_whole_warp(Decoder& decoder, const Instruction& instruction) {
  decoder.emit(
      {.handler = [](const Instruction&, Warp& warp, LaneMask lanes) { warp.converge(lanes); }});
  decoder.emit(instruction);
}

std::span<const Opcode> collective_opcodes() { return collective_family::opcodes; }

}  // namespace ptxrt::emulator
