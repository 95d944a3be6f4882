// cp.async and mbarrier.
#include "failure.hpp"
#include "instructions/access.hpp"

namespace ptxrt::emulator {
namespace asynchronous_family {
namespace {

using ptx::Space;

/// The 64 bits of an mbarrier, and of the state that an arrival returns.
struct Mbarrier {
  std::uint64_t expected : 20;
  std::uint64_t pending : 21;
  std::uint64_t phase : 23;
};

enum class MbarrierOp : std::uint8_t {
  init,
  invalidate,
  arrive,
  arrive_and_drop,
  test_state,
  test_parity,
  await_copies,
  arrive_after_copies
};

void arrive(Mbarrier& barrier, std::uint64_t count) {
  if (count > barrier.pending)
    throw Failure(CUDA_ERROR_LAUNCH_FAILED, "more arrivals than the mbarrier expects");
  barrier.pending = (barrier.pending - count) & 0x1FFFFFU;
  if (barrier.pending != 0) return;
  barrier.pending = barrier.expected;
  ++barrier.phase;
}

/// Applies an operation to an mbarrier, and returns the instruction's result.
std::uint64_t apply_mbarrier_op(Mbarrier& barrier, MbarrierOp op, std::uint64_t operand) {
  const auto before = std::bit_cast<std::uint64_t>(barrier);
  const auto count = from_bits<std::uint32_t>(operand);
  switch (op) {
    case MbarrierOp::init:
      if (count == 0 || count > 0xFFFFFU)
        throw Failure(CUDA_ERROR_LAUNCH_FAILED, "an mbarrier must expect 1 to 1048575 arrivals");
      barrier = {count & 0xFFFFFU, count & 0xFFFFFU, 0};
      break;
    case MbarrierOp::invalidate:
      barrier = {};
      break;
    case MbarrierOp::test_state:
      return to_bits(std::bit_cast<Mbarrier>(operand).phase != barrier.phase);
    case MbarrierOp::test_parity:
      return (barrier.phase ^ operand) & 1U;
    case MbarrierOp::arrive_and_drop:
      barrier.expected = (barrier.expected - count) & 0xFFFFFU;
      [[fallthrough]];
    case MbarrierOp::arrive:
    case MbarrierOp::arrive_after_copies:
      arrive(barrier, count);
      break;
    case MbarrierOp::await_copies:
      break;
  }
  return before;
}

/// Runs an mbarrier instruction. Its slots are the address, the result and the operand.
void run_mbarrier_op(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto op = static_cast<MbarrierOp>(mode_of(in).detail);
  const bool tests = op == MbarrierOp::test_state || op == MbarrierOp::test_parity;
  if (tests) warp.poll_memory();
  for_each_lane(lanes, [&](unsigned lane) {
    if (op >= MbarrierOp::await_copies) warp.copies(lane).complete_all(warp, lane);
    const MemoryAccess memory =
        translate_lane(in, warp, lane, AccessKind::atomic, sizeof(Mbarrier));
    if (memory.space != Space::shared)
      throw Failure(CUDA_ERROR_INVALID_ADDRESS_SPACE, "an mbarrier must be in shared memory");
    if (warp.races() != nullptr) {
      op == MbarrierOp::init ? check_write(warp, lane, memory, false, nullptr)
                             : check_read(warp, lane, memory, true, memory.size);
      if (op != MbarrierOp::init && !tests) warp.races()->release(warp.number());
    }
    Mbarrier barrier{};
    std::memcpy(&barrier, memory.host, sizeof barrier);
    warp[in.slots[1]][lane] = apply_mbarrier_op(barrier, op, warp[in.slots[2]][lane]);
    std::memcpy(memory.host, &barrier, sizeof barrier);
  });
}

/// Emits an mbarrier instruction whose address is operand `at`. A result may precede the address,
/// and a value may follow it.
void emit_mbarrier_op(Decoder& d, MbarrierOp op, std::size_t at) {
  AccessMode mode = take_access_mode(d);
  mode.detail = static_cast<std::uint8_t>(op);
  const ptx::Type type = d.take_type();
  Instruction instruction = begin_access(d, d.operand(at), mode);
  instruction.handler = run_mbarrier_op;
  instruction.slots[1] = at == 1 ? d.destination(d.operand(0)) : d.scopes().temporary();
  instruction.slots[2] =
      d.operand_count() > at + 1 ? d.source(d.operand(at + 1), type) : d.scopes().constant(1);
  d.emit(instruction);
}

void decode_mbarrier(Decoder& d) {
  d.take(".noComplete");
  if (d.take(".init")) return emit_mbarrier_op(d, MbarrierOp::init, 0);
  if (d.take(".inval")) return emit_mbarrier_op(d, MbarrierOp::invalidate, 0);
  if (d.take(".arrive")) return emit_mbarrier_op(d, MbarrierOp::arrive, 1);
  if (d.take(".arrive_drop")) return emit_mbarrier_op(d, MbarrierOp::arrive_and_drop, 1);
  if (d.take_one_of({".test_wait", ".try_wait"}))
    return emit_mbarrier_op(d, d.take(".parity") ? MbarrierOp::test_parity : MbarrierOp::test_state,
                            1);
  if (!d.take(".pending_count") || !d.take(".b64")) d.unsupported();
  compute(d, [](std::uint64_t state) -> std::uint64_t {
    return std::bit_cast<Mbarrier>(state).pending;
  });
}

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
    if (warp.races() != nullptr) check_read(warp, lane, from, false, taken);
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
  if (!d.take(".async") || d.has(".bulk")) d.unsupported();
  if (d.take(".commit_group")) return emit_for_copies<commit_group>(d);
  if (d.take(".wait_group")) return emit_for_copies<wait_group>(d, d.operand(0).value);
  if (d.take(".wait_all")) {
    emit_for_copies<commit_group>(d);
    return emit_for_copies<wait_group>(d);
  }
  if (!d.take(".mbarrier")) return decode_copy(d);
  if (!d.take(".arrive")) d.unsupported();
  emit_mbarrier_op(d, d.take(".noinc") ? MbarrierOp::arrive_after_copies : MbarrierOp::await_copies,
                   0);
}

constexpr auto opcodes = std::to_array<Opcode>({{"cp", decode_cp}, {"mbarrier", decode_mbarrier}});

}  // namespace
}  // namespace asynchronous_family

std::span<const Opcode> asynchronous_opcodes() { return asynchronous_family::opcodes; }

}  // namespace ptxrt::emulator
