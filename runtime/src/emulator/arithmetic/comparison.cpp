// Comparison and selection.
#include "emulator/arithmetic/real.hpp"

namespace ptxrt::emulator {
namespace {

// Two values stand in exactly one of four relations; a comparison is the set that it accepts.
constexpr std::uint32_t less = 1U << real_mode_bits;
constexpr std::uint32_t equal = less << 1U;
constexpr std::uint32_t greater = less << 2U;
constexpr std::uint32_t unordered = less << 3U;

constexpr auto comparisons = std::to_array<std::pair<std::string_view, std::uint32_t>>({
    {".eq", equal},
    {".ne", less | greater},
    {".lt", less},
    {".le", less | equal},
    {".gt", greater},
    {".ge", greater | equal},
    {".lo", less},
    {".ls", less | equal},
    {".hi", greater},
    {".hs", greater | equal},
    {".equ", unordered | equal},
    {".neu", unordered | less | greater},
    {".ltu", unordered | less},
    {".leu", unordered | less | equal},
    {".gtu", unordered | greater},
    {".geu", unordered | greater | equal},
    {".num", less | equal | greater},
    {".nan", unordered},
});

std::uint32_t take_comparison(Decoder& d) {
  for (const auto& [name, relations] : comparisons) {
    if (d.take(name)) return relations | (d.take(".ftz") ? flush_to_zero : 0);
  }
  d.unsupported();
}

template <class T>
std::uint32_t relation(T a, T b) {
  if (a < b) return less;
  if (a > b) return greater;
  return a == b ? equal : unordered;
}

/// setp.CMP[.BOOL].TYPE p[|q], a, b[, c]: p = (a CMP b) BOOL c, and q the same with the opposite.
void decode_setp(Decoder& d) {
  const std::uint32_t mode = take_comparison(d);
  const auto combine = d.take_one_of({".and", ".or", ".xor"});
  const ptx::Type type = d.take_type();
  d.require_operands(combine ? 4 : 3);
  const ptx::Operand& target = d.operand(0);
  const bool plain = !combine && target.kind != ptx::Operand::Kind::pair;
  const Slot outcome = plain ? d.destination(target) : d.scopes().temporary();

  using Types = TypeList<std::uint16_t, std::uint32_t, std::uint64_t, std::int16_t, std::int32_t,
                         std::int64_t, float, double>;
  with_type(Types{}, d, type, [&]<class T>(T) {
    compute_on(
        d, {outcome, d.source(d.operand(1), type), d.source(d.operand(2), type)},
        [](Mode m, T a, T b) { return (relation(flushed(m, a), flushed(m, b)) & m.value) != 0; },
        mode);
  });
  if (plain) return;

  // Both results are formed before either is written, since c or the guard may be one of them.
  const Slot other = combine ? d.source(d.operand(3), ptx_type<bool>()) : d.scopes().constant(1);
  const bool pair = target.kind == ptx::Operand::Kind::pair;
  const Action write_both = [](const Instruction& in, Warp& warp, LaneMask lanes) {
    for_each_lane(lanes, [&](unsigned lane) {
      const std::uint64_t holds = warp[in.slots[2]][lane];
      const std::uint64_t c = warp[in.slots[3]][lane] & 1U;
      const auto combined = [&](std::uint64_t t) {
        return std::array{t & c, t | c, t ^ c}.at(in.mode);
      };
      warp[in.slots[0]][lane] = combined(holds);
      warp[in.slots[1]][lane] = combined(holds ^ 1U);
    });
  };
  d.emit({.action = write_both,
          .slots = {d.destination(pair ? target.parts[0] : target),
                    pair ? d.destination(target.parts[1]) : outcome, outcome, other},
          .mode = combine.value_or(0)});
}

void decode_selp(Decoder& d) {
  const ptx::Type type = d.take_type();
  d.require_operands(4);
  compute_on(d,
             {d.destination(d.operand(0)), d.source(d.operand(1), type),
              d.source(d.operand(2), type), d.source(d.operand(3), ptx_type<bool>())},
             [](std::uint64_t a, std::uint64_t b, bool first) { return first ? a : b; });
}

constexpr auto opcodes = std::to_array<Opcode>({{"setp", decode_setp}, {"selp", decode_selp}});

}  // namespace

std::span<const Opcode> comparison_opcodes() { return opcodes; }

}  // namespace ptxrt::emulator
