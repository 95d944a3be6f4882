// atom, red and fences.
#include "instructions/atomic.hpp"

#include "instructions/access.hpp"

namespace ptxrt::emulator {
namespace atomic_family {
namespace {

using ptx::Space;

struct Atomic {
  /// The registers of one element of a vector, or of one half of a .b128.
  struct Element {
    Slot old;
    Slot b;
    Slot c;
  };

  AddressOperand address;
  AtomicOp op;
  AtomicUpdate update;
  bool is_128_bits;
  std::vector<Element> elements{};
};

/// Each of these returns whether the memory has changed.
bool update_elements(const Atomic& atomic, Warp& warp, unsigned lane, const MemoryAccess& memory) {
  AtomicUpdate update = atomic.update;
  update.flushes = memory.space == Space::global;
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * atomic.update.bytes);
  bool changed = false;
  std::byte* at = memory.host;
  for (const auto& [old_slot, b_slot, c_slot] : atomic.elements) {
    const std::uint64_t b = warp[b_slot][lane];
    const std::uint64_t c = warp[c_slot][lane];
    const std::uint64_t old = warp[old_slot][lane] = update.apply(at, b, c);
    changed = changed || (update.change(old, b, c, update.flushes) & mask) != old;
    at += atomic.update.bytes;
  }
  return changed;
}

bool exchange_128_bits(const Atomic& atomic, Warp& warp, unsigned lane,
                       const MemoryAccess& memory) {
  const auto pair_of = [&](Slot Atomic::Element::*slot) {
    return std::array{warp[atomic.elements[0].*slot][lane], warp[atomic.elements[1].*slot][lane]};
  };
  const auto low = as_atomic<std::uint64_t>(memory.host);
  const auto high = as_atomic<std::uint64_t>(memory.host + sizeof(std::uint64_t));
  const std::lock_guard lock(wide_access_mutex());
  const std::array old{low.load(), high.load()};
  const bool stores = atomic.op == AtomicOp::exchange || old == pair_of(&Atomic::Element::b);
  const auto stored = stores ? pair_of(&Atomic::Element::c) : old;
  low = stored[0];
  high = stored[1];
  for (std::size_t i = 0; i < old.size(); ++i) warp[atomic.elements[i].old][lane] = old[i];
  return stored != old;
}

void run_atomic(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto& atomic = details_of<Atomic>(in);
  const AccessMode mode = mode_of(in);
  Sanitizer* const sanitizer = warp.sanitizer();
  warp.poll_memory();
  if (mode.releases && sanitizer != nullptr) sanitizer->order().fence(warp, mode.to_grid);
  for_each_lane(lanes, [&](unsigned lane) {
    const MemoryAccess memory =
        translate_operand(warp, lane, atomic.address, static_cast<Space>(mode.space),
                          AccessKind::atomic, atomic.update.bytes * atomic.elements.size());
    if (sanitizer != nullptr) {
      // An exchange may initialise memory, and `and` and `or` some of its bits.
      if (atomic.op != AtomicOp::exchange && atomic.op != AtomicOp::bit_and &&
          atomic.op != AtomicOp::bit_or)
        sanitizer->require_defined(warp, lane, memory);
      sanitizer->write(warp, lane, memory, true, nullptr);
    }
    if ((atomic.is_128_bits ? exchange_128_bits : update_elements)(atomic, warp, lane, memory))
      warp.note_signal();
  });
  if (sanitizer != nullptr) sanitizer->order().observe(warp);
}

/// atom d, [a], b[, c], and red, which has no d.
void decode_atomic(Decoder& d) {
  const AccessMode mode = take_access_mode(d);
  const AtomicOp op = take_atomic_op(d);
  const auto vector = d.take_one_of({".v2", ".v4", ".v8"});
  ptx::Type type = d.take_type();
  const bool is_128_bits = type.size == 16;
  if (is_128_bits) type.size /= 2;
  d.require_all_taken();

  const std::size_t at = d.opcode() == "atom" ? 1 : 0;
  Atomic atomic{d.bracketed_address(at, static_cast<Space>(mode.space)), op,
                require_update(d, op, type), is_128_bits};
  const std::size_t count = is_128_bits ? 2 : (vector ? 2U << *vector : 1);
  const auto element = [&](std::size_t operand, std::size_t i) {
    const auto parts = d.elements(d.operand(operand));
    if (parts.size() != count) d.unsupported();
    return parts[i];
  };
  for (std::size_t i = 0; i < count; ++i) {
    const Slot b = d.source(element(at + 1, i), type);
    atomic.elements.push_back(
        {at == 1 ? d.destination(element(0, i)) : d.scopes().temporary(), b,
         op == AtomicOp::compare_and_swap ? d.source(element(at + 2, i), type) : b});
  }
  d.set_flow(DataFlow::Kind::effect);
  d.emit({.handler = run_atomic,
          .immediate = d.keep(std::move(atomic)),
          .mode = std::bit_cast<std::uint32_t>(mode)});
}

/// `mode` is 1 if the fence's scope reaches beyond the cluster.
void run_fence(const Instruction& in, Warp& warp, LaneMask /*lanes*/) {
  // A host fence, in the form that ThreadSanitizer understands.
  static std::atomic<unsigned> fences;
  ++fences;
  warp.pause();
  if (warp.sanitizer() != nullptr) warp.sanitizer()->order().fence(warp, in.mode != 0);
}

/// All proxies see the same memory here, so a proxy fence matters only to the sanitizer.
void run_proxy_fence(const Instruction& /*in*/, Warp& warp, LaneMask /*lanes*/) {
  if (warp.sanitizer() != nullptr) warp.sanitizer()->order().fence_proxy(warp);
}

void decode_fence(Decoder& d) {
  const bool to_grid = !d.take_one_of({".cta", ".cluster"});
  d.ignore({".sc", ".acq_rel", ".acquire", ".release", ".gl", ".gpu", ".sys", ".sync_restrict::"});
  if (d.take(".mbarrier_init")) return;
  if (!d.take(".proxy")) return d.emit({.handler = run_fence, .mode = to_grid ? 1U : 0U});
  const bool covers_shared = d.take_space() != ptx::Space::global;
  if (d.take_one_of({".alias", ".tensormap::generic"})) return;
  if (!d.take_one_of({".async", ".async::generic"})) d.unsupported();
  if (covers_shared) d.emit({.handler = run_proxy_fence});
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"atom", decode_atomic},
    {"red", decode_atomic},
    {"membar", decode_fence},
    {"fence", decode_fence},
});

}  // namespace
}  // namespace atomic_family

AtomicOp take_atomic_op(Decoder& decoder) {
  decoder.take(".noftz");
  const auto op = decoder.take_one_of(
      {".add", ".min", ".max", ".inc", ".dec", ".and", ".or", ".xor", ".exch", ".cas"});
  if (!op) decoder.unsupported();
  return static_cast<AtomicOp>(*op);
}

AtomicUpdate require_update(const Decoder& decoder, AtomicOp op, const ptx::Type& type) {
  const auto update = AtomicUpdate::of(op, type);
  if (!update) decoder.unsupported();
  return *update;
}

std::span<const Opcode> atomic_opcodes() { return atomic_family::opcodes; }

}  // namespace ptxrt::emulator
