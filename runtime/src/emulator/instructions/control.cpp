// Branches, exits and the block's barriers.
#include "emulator/failure.hpp"
#include "emulator/instructions/lanewise.hpp"

namespace ptxrt::emulator {
namespace {

void decode_bra(Decoder& d) {
  d.take(".uni");
  d.require_operands(1);
  d.scopes().refer_to_label(d.operand(0).name);
  d.emit({.action = [](const Instruction& in, Warp& warp, LaneMask lanes) {
    warp.branch(lanes, static_cast<std::uint32_t>(in.immediate));
  }});
}

void decode_exit(Decoder& d) {
  d.take(".uni");
  d.emit({.action = [](const Instruction&, Warp& warp, LaneMask lanes) { warp.exit(lanes); }});
}

void decode_trap(Decoder& d) {
  d.emit({.action = [](const Instruction&, Warp& warp, LaneMask lanes) {
    warp.blame(static_cast<unsigned>(std::countr_zero(lanes)));
    throw Failure(CUDA_ERROR_LAUNCH_FAILED, "the kernel trapped");
  }});
}

void decode_barrier(Decoder& d) {
  d.ignore({".cta", ".aligned"});
  if (!d.take(".sync")) d.unsupported();
  if (d.take(".warp")) {
    const Slot members = d.source(d.operand(0), ptx_type<LaneMask>());
    emit_gather(d, members, members);
    d.emit({.action = [](const Instruction&, Warp&, LaneMask) {}});
    return;
  }
  if (d.operand_count() != 1) d.unsupported("barriers with a thread count");
  d.emit({.action =
              [](const Instruction& in, Warp& warp, LaneMask lanes) {
                const auto barrier = warp[in.slots[0]].at(std::countr_zero(lanes));
                warp.wait_at_barrier(lanes, static_cast<unsigned>(barrier));
              },
          .slots = {d.source(d.operand(0), ptx_type<std::uint32_t>())}});
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"bra", decode_bra},
    {"ret", decode_exit},
    {"exit", decode_exit},
    {"trap", decode_trap},
    {"bar", decode_barrier},
    {"barrier", decode_barrier},
});

}  // namespace

std::span<const Opcode> control_opcodes() { return opcodes; }

}  // namespace ptxrt::emulator
