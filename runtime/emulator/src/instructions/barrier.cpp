// bar and barrier: the block's named barriers, the cluster's barrier, and bar.warp.sync.
#include "failure.hpp"
#include "instructions/lanewise.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace barrier_family {
namespace {

/// Arrives at a barrier. The slots are its number, its thread count and the predicate of bar.red.
/// `mode` is 0 for bar.arrive, which does not wait.
void arrive(const Instruction& in, Warp& warp, LaneMask lanes) {
  const unsigned lane = first_lane(lanes);
  const Arrival arrival{from_bits<unsigned>(warp[in.slots[0]][lane]),
                        from_bits<unsigned>(warp[in.slots[1]][lane]),
                        in.mode != 0,
                        {static_cast<unsigned>(std::popcount(lanes_set(warp[in.slots[2]]) & lanes)),
                         static_cast<unsigned>(std::popcount(lanes))}};
  warp.set_fault_lane(lane);
  if (arrival.barrier >= named_barrier_count)
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  support::format("there is no barrier {}", arrival.barrier));
  if (arrival.threads % warp_size != 0) {
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  support::format("a barrier for {} threads, which is not a number of warps",
                                  arrival.threads));
  }
  warp.wait_at_barrier(lanes, arrival);
}

/// Writes the result of bar.red. `mode` is 0 for .popc, 1 for .and and 2 for .or.
void read_vote(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto [true_count, thread_count] = warp.last_vote();
  const std::uint64_t result =
      std::array{to_bits(true_count), to_bits(true_count == thread_count), to_bits(true_count != 0)}
          .at(in.mode);
  for_each_lane(lanes, [&](unsigned lane) { warp[in.slots[0]][lane] = result; });
}

/// bar.sync a[, b], bar.arrive a, b, bar.red.OP d, a[, b], c, and bar.warp.sync members.
void decode_barrier(Decoder& d) {
  d.ignore({".cta", ".aligned"});
  const auto kind = d.take_one_of({".arrive", ".sync", ".red"});
  if (!kind) d.unsupported();
  const ptx::Type word = ptx_type<std::uint32_t>();
  if (d.take(".warp")) {
    const Slot members = d.source(d.operand(0), word);
    emit_warp_sync(d, members, members);
    return d.emit({.handler = [](const Instruction&, Warp&, LaneMask) {}});
  }

  const auto reduction = *kind == 2 ? d.take_one_of({".popc", ".and", ".or"}) : std::nullopt;
  if (*kind == 2 && !(reduction && d.take_one_of({".u32", ".pred"}))) d.unsupported();
  d.require_all_taken();
  const std::size_t at = reduction ? 1 : 0;
  const bool counted = d.operand_count() > 2 * at + 1;
  const Slot zero = d.scopes().constant(0);
  d.emit(
      {.handler = arrive,
       .slots = {d.source(d.operand(at), word), counted ? d.source(d.operand(at + 1), word) : zero,
                 reduction ? d.source(d.operand(d.operand_count() - 1), ptx_type<bool>()) : zero},
       .mode = *kind});
  if (reduction)
    d.emit({.handler = read_vote, .slots = {d.destination(d.operand(0))}, .mode = *reduction});
}

/// barrier.cluster.arrive and barrier.cluster.wait. Even a relaxed arrival counts as a release.
void decode_cluster_barrier(Decoder& d) {
  d.ignore({".cluster", ".aligned", ".release", ".relaxed", ".acquire"});
  const auto half = d.take_one_of({".arrive", ".wait"});
  if (!half) d.unsupported();
  d.emit({.handler = [](const Instruction& in, Warp& warp,
                        LaneMask lanes) { warp.wait_at_barrier(lanes, {in.mode}); },
          .mode = cluster_arrive + *half});
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"bar", decode_barrier},
    {"barrier", decode_barrier},
    {"barrier", decode_cluster_barrier, ".cluster"},
});

}  // namespace
}  // namespace barrier_family

std::span<const Opcode> barrier_opcodes() { return barrier_family::opcodes; }

}  // namespace ptxrt::emulator
