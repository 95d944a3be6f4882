// The block's barriers, and the warp's.
#include "failure.hpp"
#include "instructions/lanewise.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace barrier_family {
namespace {

/// The slots are the barrier, its count of threads and the predicate. `mode` says whether to wait.
void arrive(const Instruction& in, Warp& warp, LaneMask lanes) {
  const unsigned lane = first_lane(lanes);
  const Arrival arrival{from_bits<unsigned>(warp[in.slots[0]][lane]),
                        from_bits<unsigned>(warp[in.slots[1]][lane]),
                        in.mode != 0,
                        {static_cast<unsigned>(std::popcount(lanes_set(warp[in.slots[2]]) & lanes)),
                         static_cast<unsigned>(std::popcount(lanes))}};
  warp.blame(lane);
  if (arrival.barrier >= barrier_count)
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  support::format("there is no barrier {}", arrival.barrier));
  if (arrival.threads % warp_size != 0) {
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  support::format("a barrier for {} threads, which is not a number of warps",
                                  arrival.threads));
  }
  warp.wait_at_barrier(lanes, arrival);
}

/// `mode` is 0 for the count, 1 for "all" and 2 for "any".
void read_poll(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto [ayes, voters] = warp.last_poll();
  const std::uint64_t result =
      std::array{to_bits(ayes), to_bits(ayes == voters), to_bits(ayes != 0)}.at(in.mode);
  for_each_lane(lanes, [&](unsigned lane) { warp[in.slots[0]][lane] = result; });
}

void order_lanes(const Instruction& /*in*/, Warp& warp, LaneMask /*lanes*/) {
  if (warp.races() == nullptr) return;
  for_each_lane(warp.gathered_lanes(), [&](unsigned lane) {
    if (first_lane(warp.members(lane)) == lane)
      warp.races()->synchronise_lanes(warp.number(), warp.members(lane));
  });
}

/// bar.sync a[, b], bar.arrive a, b, bar.red.OP d, a[, b], c, and bar.warp.sync members.
void decode_barrier(Decoder& d) {
  d.ignore({".cta", ".aligned"});
  const auto kind = d.take_one_of({".arrive", ".sync", ".red"});
  if (!kind) d.unsupported();
  const ptx::Type word = ptx_type<std::uint32_t>();
  if (d.take(".warp")) {
    const Slot members = d.source(d.operand(0), word);
    emit_gather(d, members, members);
    return d.emit({.action = order_lanes});
  }

  const auto reduction = *kind == 2 ? d.take_one_of({".popc", ".and", ".or"}) : std::nullopt;
  if (*kind == 2 && !(reduction && d.take_one_of({".u32", ".pred"}))) d.unsupported();
  d.require_all_taken();
  const std::size_t at = reduction ? 1 : 0;
  const bool counted = d.operand_count() > 2 * at + 1;
  const Slot zero = d.scopes().constant(0);
  d.emit(
      {.action = arrive,
       .slots = {d.source(d.operand(at), word), counted ? d.source(d.operand(at + 1), word) : zero,
                 reduction ? d.source(d.operand(d.operand_count() - 1), ptx_type<bool>()) : zero},
       .mode = *kind});
  if (reduction)
    d.emit({.action = read_poll, .slots = {d.destination(d.operand(0))}, .mode = *reduction});
}

constexpr auto opcodes =
    std::to_array<Opcode>({{"bar", decode_barrier}, {"barrier", decode_barrier}});

}  // namespace
}  // namespace barrier_family

std::span<const Opcode> barrier_opcodes() { return barrier_family::opcodes; }

}  // namespace ptxrt::emulator
