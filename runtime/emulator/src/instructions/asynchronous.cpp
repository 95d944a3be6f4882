// cp.async, the asynchronous copy of a few bytes. Its link to an mbarrier is in mbarrier.cpp.
#include "failure.hpp"
#include "instructions/access.hpp"

namespace ptxrt::emulator {
namespace asynchronous_family {
namespace {

using ptx::Space;

/// Runs cp.async. Its slots are the destination, the source, and the number of bytes to read.
void start_copy(const Instruction& in, Warp& warp, LaneMask lanes) {
  const std::size_t bytes = mode_of(in).element_bytes;
  for_each_lane(lanes, [&](unsigned lane) {
    const MemoryAccess to = translate_lane(in, warp, lane, AccessKind::write, bytes);
    const Address address = warp[in.slots[1]][lane];
    const std::size_t taken = from_bits<std::uint32_t>(warp[in.slots[2]][lane]);
    if (taken > bytes)
      throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION, "cp.async is to read more than it copies");
    if (taken == 0) return warp.copies(lane).start(warp, lane, to, {});
    const MemoryAccess from =
        warp.memory().translate(Space::global, AccessKind::read, address, taken, lane, bytes);
    if (warp.sanitizer() != nullptr) warp.sanitizer()->read(warp, lane, from, false);
    warp.copies(lane).start(warp, lane, to, from);
  });
}

/// cp.async.ca.shared.global [to], [from], bytes[, bytes to read | whether to read none][, policy]
void decode_copy(Decoder& d) {
  const bool has_policy = d.has(".L2::cache_hint");
  AccessMode mode = take_access_mode(d);
  const std::uint64_t bytes = d.operand(2).value;
  if (static_cast<Space>(mode.space) != Space::shared || !d.take(".global") ||
      (bytes != 4 && bytes != 8 && bytes != 16))
    d.unsupported();
  mode.element_bytes = static_cast<std::uint8_t>(bytes);
  Instruction instruction = begin_access(d, d.operand(0), mode);
  instruction.handler = start_copy;

  ptx::Operand from = d.operand(1);
  from.kind = ptx::Operand::Kind::name;
  instruction.slots[1] = d.source(from, ptx_type<Address>());
  instruction.slots[2] = d.scopes().constant(bytes);
  if (d.operand_count() > (has_policy ? 4 : 3)) {
    const Slot given = d.source(d.operand(3), ptx_type<std::uint32_t>());
    const bool is_predicate = d.scopes().find(d.operand(3).name).value_or(Symbol{}).size == 1;
    const Slot taken = is_predicate ? d.scopes().temporary() : given;
    if (is_predicate)
      compute_on(d, {taken, given, instruction.slots[2]},
                 [](bool none, std::uint32_t all) { return none ? 0 : all; });
    instruction.slots[2] = taken;
  }
  d.emit(instruction);
}

template <auto Step>
void emit_for_copies(Decoder& d, std::uint64_t immediate = 0) {
  d.emit({.handler =
              [](const Instruction& in, Warp& warp, LaneMask lanes) {
                for_each_lane(lanes, [&](unsigned lane) {
                  Step(warp.copies(lane), warp, lane, in.immediate);
                });
              },
          .immediate = immediate});
}

void commit_group(AsyncCopies& copies, Warp& /*warp*/, unsigned /*lane*/, std::uint64_t /*none*/) {
  copies.commit_group();
}
void wait_group(AsyncCopies& copies, Warp& warp, unsigned lane, std::uint64_t pending) {
  copies.complete_groups(warp, lane, pending);
}

void decode_cp(Decoder& d) {
  if (!d.take(".async")) d.unsupported();
  if (d.take(".commit_group")) return emit_for_copies<commit_group>(d);
  if (d.take(".wait_group")) return emit_for_copies<wait_group>(d, d.operand(0).value);
  if (d.take(".wait_all")) {
    emit_for_copies<commit_group>(d);
    return emit_for_copies<wait_group>(d);
  }
  decode_copy(d);
}

constexpr auto opcodes = std::to_array<Opcode>({{"cp", decode_cp}});

}  // namespace
}  // namespace asynchronous_family

std::span<const Opcode> asynchronous_opcodes() { return asynchronous_family::opcodes; }

}  // namespace ptxrt::emulator
