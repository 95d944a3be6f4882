// Comparison and selection.
#include "arithmetic/float_modifiers.hpp"
#include "arithmetic/relation.hpp"

namespace ptxrt::emulator {
namespace comparison_family {
namespace {

constexpr auto comparisons = std::to_array<std::pair<std::string_view, Relations>>({
    {".eq", is_equal},
    {".ne", is_less | is_greater},
    {".lt", is_less},
    {".le", is_less | is_equal},
    {".gt", is_greater},
    {".ge", is_greater | is_equal},
    {".lo", is_less},
    {".ls", is_less | is_equal},
    {".hi", is_greater},
    {".hs", is_greater | is_equal},
    {".equ", is_unordered | is_equal},
    {".neu", is_unordered | is_less | is_greater},
    {".ltu", is_unordered | is_less},
    {".leu", is_unordered | is_less | is_equal},
    {".gtu", is_unordered | is_greater},
    {".geu", is_unordered | is_greater | is_equal},
    {".num", is_less | is_equal | is_greater},
    {".nan", is_unordered},
});

struct Comparison {
  Mode mode;
  Relations accepted;
  FloatFormat format{};  ///< Only for f16 and bf16.
};

/// Compares both halves, and returns a bit for each. Bit 1 is meaningful only for a packed type.
unsigned compare_halves(Comparison comparison, std::uint32_t a, std::uint32_t b) {
  const FloatFormat format = comparison.format;
  const auto read = [&](std::uint32_t bits) {
    return format.value_of(comparison.mode.has(flush_to_zero) ? format.flushed(bits) : bits);
  };
  const bool lower = satisfies(comparison.accepted, read(a & 0xFFFFU), read(b & 0xFFFFU));
  const bool upper = satisfies(comparison.accepted, read(a >> 16U), read(b >> 16U));
  return (lower ? 1U : 0U) | (upper ? 2U : 0U);
}

/// Emits outcome = a CMP b: one bit, or two for a packed type.
void emit_comparison(Decoder& d, const ptx::Type& type, Slot outcome, std::size_t operands) {
  const Comparison comparison{{take_flush(d)}, take_comparison(d), float_format(type)};
  d.require_operands(operands);
  const Slots slots{outcome, d.source(d.operand(1), type), d.source(d.operand(2), type)};
  if (is_packed(type)) {
    const auto both = [](Comparison c, std::uint32_t a, std::uint32_t b) {
      return compare_halves(c, a, b);
    };
    return compute_on(d, slots, both, comparison);
  }
  if (type.name == "f16" || type.name == "bf16") {
    const auto lower = [](Comparison c, std::uint16_t a, std::uint16_t b) {
      return compare_halves(c, a, b) & 1U;
    };
    return compute_on(d, slots, lower, comparison);
  }
  using Types = TypeList<std::uint16_t, std::uint32_t, std::uint64_t, std::int16_t, std::int32_t,
                         std::int64_t, float, double>;
  with_type(Types{}, d, type, [&]<class T>(T) {
    const auto compare = [](Comparison c, T a, T b) {
      return satisfies(c.accepted, flushed(c.mode, a), flushed(c.mode, b));
    };
    compute_on(d, slots, compare, comparison);
  });
}

using Combination = std::optional<unsigned>;

Combination take_combination(Decoder& d) { return d.take_one_of({".and", ".or", ".xor"}); }

/// Emits the two bits that set and setp make of (a CMP b) BOOL c. A packed type has one for each
/// half; for any other, the second comes from the opposite of the comparison.
Slot emit_outcomes(Decoder& d, const ptx::Type& type, Combination combination) {
  const Slot outcomes = d.scopes().temporary();
  emit_comparison(d, type, outcomes, combination ? 4 : 3);
  if (!is_packed(type)) {
    compute_on(d, {outcomes, outcomes}, [](bool holds) { return holds ? 1U : 2U; });
  }
  if (!combination) return outcomes;
  const auto combine = [](Mode how, unsigned bits, bool c) {
    const unsigned other = c ? 3 : 0;
    return std::array{bits & other, bits | other, bits ^ other}.at(how.value);
  };
  compute_on(d, {outcomes, outcomes, d.source(d.operand(3), ptx_type<bool>())}, combine,
             *combination);
  return outcomes;
}

/// Writes setp's p and q in one instruction, since either may also be the guard predicate.
void write_predicates(const Instruction& in, Warp& warp, LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint64_t outcomes = warp[in.slots[2]][lane];
    warp[in.slots[0]][lane] = outcomes & 1U;
    warp[in.slots[1]][lane] = outcomes >> 1U;
  });
}

/// setp.CMP[.BOOL].TYPE p[|q], a, b[, c]
void decode_setp(Decoder& d) {
  const Combination combination = take_combination(d);
  const ptx::Type type = d.take_type();
  const ptx::Operand& target = d.operand(0);
  const bool pair = target.kind == ptx::Operand::Kind::pair;
  if (!pair && !combination && !is_packed(type)) {
    return emit_comparison(d, type, d.destination(target), 3);
  }
  const Slot outcomes = emit_outcomes(d, type, combination);
  d.emit({.handler = write_predicates,
          .slots = {d.destination(pair ? target.parts[0] : target),
                    pair ? d.destination(target.parts[1]) : outcomes, outcomes}});
}

/// What set writes for each of its two outcomes.
struct TrueValues {
  std::uint32_t first;
  std::uint32_t second;
};

/// True is 1.0 in a floating-point type, and all ones in an integer.
void decode_set(Decoder& d) {
  const Combination combination = take_combination(d);
  const ptx::Type to = d.take_type();
  const ptx::Type from = d.take_type();
  if (to.size != 2 && to.size != 4) d.unsupported();
  const auto truth = static_cast<std::uint32_t>(is_integer(to) ? ones(integer_format(to).bits)
                                                               : float_format(to).one());
  const auto write = [](TrueValues values, unsigned outcomes) {
    return ((outcomes & 1U) != 0 ? values.first : 0) | ((outcomes & 2U) != 0 ? values.second : 0);
  };
  compute_on(d, {d.destination(d.operand(0)), emit_outcomes(d, from, combination)}, write,
             is_packed(from) ? TrueValues{truth & 0xFFFFU, truth << 16U} : TrueValues{truth, 0});
}

void emit_selection(Decoder& d, const ptx::Type& type, Slot condition) {
  if (type.size > sizeof(std::uint64_t)) d.unsupported();
  compute_on(d,
             {d.destination(d.operand(0)), d.source(d.operand(1), type),
              d.source(d.operand(2), type), condition},
             [](std::uint64_t a, std::uint64_t b, bool first) { return first ? a : b; });
}

void decode_selp(Decoder& d) {
  const ptx::Type type = d.take_type();
  d.require_operands(4);
  d.set_flow(DataFlow::Kind::select);
  emit_selection(d, type, d.source(d.operand(3), ptx_type<bool>()));
}

/// slct d, a, b, c: d = c >= 0 ? a : b
void decode_slct(Decoder& d) {
  const ptx::Type type = d.take_type();
  const Slot condition = d.scopes().temporary();
  with_type(TypeList<std::int32_t, float>{}, d, [&]<class T>(T) {
    const std::uint32_t mode = take_flush(d);
    d.require_operands(4);
    const auto test = [](Mode m, T c) { return flushed(m, c) >= 0; };
    compute_on(d, {condition, d.source(d.operand(3), ptx_type<T>())}, test, mode);
  });
  emit_selection(d, type, condition);
}

/// testp counts zero as normal.
void decode_testp(Decoder& d) {
  const auto property =
      d.take_one_of({".finite", ".infinite", ".number", ".notanumber", ".normal", ".subnormal"});
  if (!property) d.unsupported();
  with_type(Floats{}, d, [&]<class T>(T) {
    const auto test = [](Mode which, T a) {
      const bool subnormal = std::fpclassify(a) == FP_SUBNORMAL;
      const bool finite = std::isfinite(a);
      const bool nan = std::isnan(a);
      return std::array{finite, !finite && !nan, !nan, nan, finite && !subnormal, subnormal}.at(
          which.value);
    };
    compute(d, test, *property);
  });
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"setp", decode_setp},
    {"set", decode_set},
    {"selp", decode_selp},
    {"slct", decode_slct},
    {"testp", decode_testp},
});

}  // namespace
}  // namespace comparison_family

Relations take_comparison(Decoder& decoder) {
  for (const auto& [name, relations] : comparison_family::comparisons) {
    if (decoder.take(name)) return relations;
  }
  decoder.unsupported();
}

std::span<const Opcode> comparison_opcodes() { return comparison_family::opcodes; }

}  // namespace ptxrt::emulator
