// mbarrier instructions. Their slots are the address, the result and the operand.
#include "instructions/mbarrier.hpp"

#include "failure.hpp"
#include "instructions/access.hpp"

namespace ptxrt::emulator {
namespace mbarrier_family {
namespace {

using ptx::Space;

// Bits of AccessMode::detail.
constexpr std::uint8_t drops = 1;
constexpr std::uint8_t expects_bytes = 2;
constexpr std::uint8_t by_parity = 4;
constexpr std::uint8_t may_suspend = 8;
constexpr std::uint8_t counts_as_arrival = 16;

MemoryAccess translate_mbarrier(Warp& warp, unsigned lane, Space space, Address address) {
  warp.set_fault_lane(lane);
  const MemoryAccess memory =
      warp.memory().translate(space, AccessKind::atomic, address, sizeof(MbarrierState), lane);
  if (memory.space != Space::shared)
    throw Failure(CUDA_ERROR_INVALID_ADDRESS_SPACE, "an mbarrier must be in shared memory");
  return memory;
}

/// One lane's use of an mbarrier.
struct Use {
  Warp& warp;
  unsigned lane;
  MbarrierAt at;
  std::uint8_t flags;
  std::uint64_t operand;

  [[nodiscard]] bool has(std::uint8_t flag) const { return (flags & flag) != 0; }
  [[nodiscard]] std::uint32_t count() const { return from_bits<std::uint32_t>(operand); }
};

Address address_of(const Instruction& in, Warp& warp, unsigned lane) {
  return (warp[in.slots[0]][lane] + in.immediate) & address_mask(mode_of(in));
}

template <std::uint64_t (*Operation)(const Use&)>
void for_each_use(const Instruction& in, Warp& warp, LaneMask lanes) {
  const AccessMode mode = mode_of(in);
  for_each_lane(lanes, [&](unsigned lane) {
    warp[in.slots[1]][lane] = Operation(
        {warp, lane,
         find_mbarrier(warp, lane, static_cast<Space>(mode.space), address_of(in, warp, lane)),
         mode.detail, warp[in.slots[2]][lane]});
  });
}

void initialise(const Instruction& in, Warp& warp, LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    const MemoryAccess memory = translate_mbarrier(
        warp, lane, static_cast<Space>(mode_of(in).space), address_of(in, warp, lane));
    // The bytes before and after tell the sanitizer that several threads initialise it alike.
    std::array<std::byte, sizeof(MbarrierState)> before{};
    std::array<std::byte, sizeof(MbarrierState)> after{};
    std::copy_n(memory.host, memory.size, before.begin());
    warp.block().cluster().owner_of(memory).mbarriers().init(
        memory, from_bits<std::uint32_t>(warp[in.slots[2]][lane]));
    if (warp.sanitizer() == nullptr) return;
    std::copy_n(memory.host, memory.size, after.begin());
    std::ranges::copy(before, memory.host);
    warp.sanitizer()->write(warp, lane, memory, false, after.data());
  });
}

std::uint64_t invalidate(const Use& use) {
  use.at.owner.invalidate(use.at.memory);
  return 0;
}

template <int Sign>
std::uint64_t add_transaction_bytes(const Use& use) {
  use.at.owner.expect(use.at.memory, Sign * std::int64_t{use.count()});
  return 0;
}

std::uint64_t arrive(const Use& use) {
  if (use.has(expects_bytes)) add_transaction_bytes<1>(use);
  return std::bit_cast<std::uint64_t>(use.at.owner.arrive(
      use.warp, use.at.memory, use.has(expects_bytes) ? 1 : use.count(), use.has(drops)));
}

/// cp.async.mbarrier.arrive. Without .noinc, its arrival only makes up for the one that it adds.
std::uint64_t arrive_after_copies(const Use& use) {
  use.warp.copies(use.lane).complete_all(use.warp, use.lane);
  use.at.owner.arrive(use.warp, use.at.memory, use.has(counts_as_arrival) ? 1 : 0, false);
  return 0;
}

std::uint64_t test(const Use& use) {
  const std::uint64_t phase =
      use.has(by_parity) ? use.operand : std::bit_cast<MbarrierState>(use.operand).phase;
  if (use.at.owner.test(use.warp, use.at.memory, phase % 2)) return 1;
  use.has(may_suspend) ? use.warp.await_mbarrier(use.lane, use.at.memory) : use.warp.poll_memory();
  return 0;
}

/// Runs test(). Lanes nearly always wait for the same phase, so one test serves each run of them.
void test_for_lanes(const Instruction& in, Warp& warp, LaneMask lanes) {
  std::optional<std::pair<Address, std::uint64_t>> tested;
  std::uint64_t result = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    if (const std::pair asked(address_of(in, warp, lane), warp[in.slots[2]][lane]);
        tested != asked) {
      for_each_use<test>(in, warp, 1U << lane);
      tested = asked;
      result = warp[in.slots[1]][lane];
    }
    warp[in.slots[1]][lane] = result;
  });
}

/// Emits an instruction whose address is operand `at`. A result may precede the address, and a
/// value may follow it.
void emit(Decoder& d, Handler handler, std::size_t at, unsigned flags = 0) {
  AccessMode mode = take_access_mode(d);
  mode.detail = static_cast<std::uint8_t>(flags);
  const ptx::Type type = d.take_type();
  Instruction instruction = begin_access(d, d.operand(at), mode);
  instruction.handler = handler;
  instruction.slots[1] = at == 1 ? d.destination(d.operand(0)) : d.scopes().temporary();
  instruction.slots[2] =
      d.operand_count() > at + 1 ? d.source(d.operand(at + 1), type) : d.scopes().constant(1);
  d.set_flow(DataFlow::Kind::effect);
  d.emit(instruction);
}

void decode_mbarrier(Decoder& d) {
  d.take(".noComplete");
  if (d.take(".init")) return emit(d, initialise, 0);
  if (d.take(".inval")) return emit(d, for_each_use<invalidate>, 0);
  if (const auto arrival = d.take_one_of({".arrive", ".arrive_drop"}))
    return emit(d, for_each_use<arrive>, 1,
                *arrival * drops | (d.take(".expect_tx") ? expects_bytes : 0));
  if (d.take(".expect_tx")) return emit(d, for_each_use<add_transaction_bytes<1>>, 0);
  if (d.take(".complete_tx")) return emit(d, for_each_use<add_transaction_bytes<-1>>, 0);
  if (const auto wait = d.take_one_of({".test_wait", ".try_wait"}))
    return emit(d, test_for_lanes, 1, *wait * may_suspend | (d.take(".parity") ? by_parity : 0));
  if (!d.take(".pending_count") || !d.take(".b64")) d.unsupported();
  compute(d, [](std::uint64_t state) -> std::uint64_t {
    return std::bit_cast<MbarrierState>(state).pending;
  });
}

void decode_arrival_of_copies(Decoder& d) {
  if (!d.take(".async") || !d.take(".mbarrier") || !d.take(".arrive")) d.unsupported();
  emit(d, for_each_use<arrive_after_copies>, 0, d.take(".noinc") ? counts_as_arrival : 0);
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"mbarrier", decode_mbarrier},
    {"cp", decode_arrival_of_copies, ".mbarrier"},
});

}  // namespace
}  // namespace mbarrier_family

MbarrierAt find_mbarrier(Warp& warp, unsigned lane, ptx::Space space, Address address) {
  const MemoryAccess memory = mbarrier_family::translate_mbarrier(warp, lane, space, address);
  if (Sanitizer* sanitizer = warp.sanitizer()) {
    sanitizer->require_defined(warp, lane, memory);
    sanitizer->read(warp, lane, memory, true);
  }
  return {memory, warp.block().cluster().owner_of(memory).mbarriers()};
}

std::span<const Opcode> mbarrier_opcodes() { return mbarrier_family::opcodes; }

}  // namespace ptxrt::emulator
