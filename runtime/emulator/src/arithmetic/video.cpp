// Video instructions: arithmetic on words, halves or bytes, exact until the result is stored.
#include <numeric>

#include "arithmetic/formats.hpp"
#include "arithmetic/relation.hpp"
#include "instructions/lanewise.hpp"

namespace ptxrt::emulator {
namespace video_family {
namespace {

enum class Primary : std::uint8_t { add, sub, avrg, absdiff, min, max, shl, shr, set };

struct Operation {
  Primary primary;
  Relations accepted = 0;  ///< For vset.
  bool wraps_shift = false;
  bool saturates = false;
  bool accumulates = false;
  IntegerFormat result{};
  std::uint8_t index = 0;  ///< The element of the result that a merge replaces.
};

Int128 primary_result(const Operation& operation, std::int64_t a, std::int64_t b) {
  const std::int64_t shift = operation.wraps_shift ? b % 32 : std::min<std::int64_t>(b, 32);
  switch (operation.primary) {
    case Primary::add:
      return a + b;
    case Primary::sub:
      return a - b;
    case Primary::avrg:
      return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Primary::absdiff:
      return a < b ? b - a : a - b;
    case Primary::min:
      return std::min(a, b);
    case Primary::max:
      return std::max(a, b);
    case Primary::shl:
      return Int128{a} << shift;
    case Primary::shr:
      return a >> shift;
    default:
      return satisfies(operation.accepted, a, b) ? 1 : 0;
  }
}

/// `c`, with the result for one element merged into it or, for .add, added to it.
std::uint32_t with_element(const Operation& operation, std::int64_t a, std::int64_t b,
                           std::uint32_t c) {
  const IntegerFormat format = operation.result;
  const Int128 exact = primary_result(operation, a, b);
  const auto value = static_cast<std::int64_t>(operation.saturates ? format.clamped(exact) : exact);
  if (operation.accumulates) return static_cast<std::uint32_t>(value) + c;
  const unsigned start = operation.index * format.bits;
  const std::uint64_t mask = ones(format.bits) << start;
  return static_cast<std::uint32_t>((c & ~mask) | ((to_bits(value) << start) & mask));
}

bool take_signedness(Decoder& d) {
  const ptx::Type type = d.take_type();
  if (!is_integer(type) || type.size != 4) d.unsupported();
  return type.kind == ptx::Type::Kind::signed_integer;
}

/// Takes all modifiers but the types of the sources.
Operation take_operation(Decoder& d, Primary primary) {
  Operation operation{.primary = primary, .result = {32, false}};
  if (primary == Primary::set) {
    operation.accepted = take_comparison(d);
  } else {
    operation.result.is_signed = take_signedness(d);
    operation.saturates = d.take(".sat");
  }
  if (primary == Primary::shl || primary == Primary::shr) {
    operation.wraps_shift = d.take(".wrap");
    if (!operation.wraps_shift && !d.take(".clamp")) d.unsupported();
  }
  operation.accumulates = d.take(".add");
  return operation;
}

/// A register's byte or half selector: ".b2" is one byte, and ".h10" two halves, the highest first.
struct Selector {
  std::uint8_t bits;
  std::vector<std::uint8_t> elements;  ///< The lowest first.
};

/// An operand's selector, whose elements span `words` registers; `usual` if it has none.
Selector selector_of(const Decoder& d, std::size_t operand, unsigned words, Selector usual) {
  const std::string_view text = d.operand(operand).component;
  if (text.empty()) return usual;
  if (text.size() < 3 || (text[1] != 'b' && text[1] != 'h')) d.unsupported();
  Selector selector{text[1] == 'b' ? std::uint8_t{8} : std::uint8_t{16}, {}};
  for (const char digit : text.substr(2)) {
    const auto element = static_cast<std::uint8_t>(digit - '0');
    if (element >= 32 * words / selector.bits) d.unsupported();
    selector.elements.insert(selector.elements.begin(), element);
  }
  return selector;
}

ptx::Operand whole_register(const Decoder& d, std::size_t index) {
  ptx::Operand operand = d.operand(index);
  if (operand.component.starts_with(".b") || operand.component.starts_with(".h")) {
    operand.component = {};
  }
  operand.negated = false;  // Only vmad has signs, and it applies them itself.
  return operand;
}

Slot source_word(Decoder& d, std::size_t index) {
  return d.source(whole_register(d, index), ptx_type<std::uint32_t>());
}

struct Element {
  IntegerFormat format;
  std::uint8_t index;
};

/// Emits the reading of one element from two words, and returns where it is left.
Slot emit_element(Decoder& d, Slot low, Slot high, Element element) {
  const Slot value = d.scopes().temporary();
  const auto read = [](Element e, std::uint32_t a, std::uint32_t b) {
    return e.format.element(std::uint64_t{b} << 32U | a, e.index);
  };
  compute_on(d, {value, low, high}, read, element);
  return value;
}

/// Emits with_element(). The slots are the result, the two elements, and the word `c`.
void emit_step(Decoder& d, const Slots& slots, Operation operation, std::uint8_t index) {
  operation.index = index;
  const auto step = [](Operation o, std::int64_t a, std::int64_t b, std::uint32_t c) {
    return with_element(o, a, b, c);
  };
  compute_on(d, slots, step, operation);
}

Element single_element(const Decoder& d, std::size_t operand, bool is_signed) {
  const Selector selector = selector_of(d, operand, 1, {32, {0}});
  if (selector.elements.size() != 1) d.unsupported();
  return {{selector.bits, is_signed}, selector.elements[0]};
}

/// What a scalar instruction does with its exact result. An H100 departs from the PTX manual here.
struct ScalarEnding {
  enum class Secondary : std::uint8_t { none, add, min, max };

  IntegerFormat format;  ///< Of the part of d that is written.
  std::uint8_t index;
  Secondary secondary;
  bool saturates;
  bool is_shift;
  bool keeps_32_bits;

  /// A shift keeps 34 bits, and saturates to a word. Otherwise a word saturates at its top only if
  /// it is signed, and a part of one never at its bottom.
  [[nodiscard]] std::int64_t saturated(std::int64_t exact) const {
    if (is_shift) {
      const auto kept = IntegerFormat{34, true}.value_of(to_bits(exact));
      return static_cast<std::int64_t>(IntegerFormat{32, format.is_signed}.clamped(kept));
    }
    if (format.bits < 32)
      return static_cast<std::int64_t>(std::min<Int128>(to_bits(exact), format.highest()));
    return format.is_signed ? static_cast<std::int64_t>(format.clamped(exact))
                            : std::max<std::int64_t>(exact, 0);
  }

  [[nodiscard]] std::uint64_t apply(std::int64_t exact, std::uint32_t c) const {
    std::int64_t value = saturates ? saturated(exact) : exact;
    if (keeps_32_bits) value = static_cast<std::int32_t>(value);
    if (secondary == Secondary::add) return to_bits(value) + c;
    if (secondary != Secondary::none) {
      const bool is_less =
          format.is_signed ? value < static_cast<std::int32_t>(c) : to_bits(value) < c;
      return is_less == (secondary == Secondary::min) ? to_bits(value) : c;
    }
    // The upper half of d gets the upper half of the result.
    const unsigned start = index * format.bits;
    const std::uint64_t mask = ones(format.bits) << start;
    return (c & ~mask) | (to_bits(value) << (format.bits == 16 ? 0 : start) & mask);
  }
};

/// vop d[.dsel], a[.asel], b[.bsel][, c]
void decode_scalar(Decoder& d, Primary primary) {
  const Operation operation = take_operation(d, primary);
  const Element left = single_element(d, 1, take_signedness(d));
  const Element right = single_element(d, 2, take_signedness(d));
  const bool is_shift = primary == Primary::shl || primary == Primary::shr;
  if (is_shift && right.format.is_signed) d.unsupported();
  const Element result = single_element(
      d, 0, primary == Primary::set ? left.format.is_signed : operation.result.is_signed);
  using enum ScalarEnding::Secondary;
  ScalarEnding ending{result.format,
                      result.index,
                      operation.accumulates ? add : none,
                      operation.saturates,
                      is_shift,
                      primary <= Primary::sub || (is_shift && operation.saturates)};
  if (const auto which = d.take_one_of({".min", ".max"}))
    ending.secondary = *which == 0 ? min : max;
  const bool has_c = ending.secondary != none || result.format.bits < 32;
  d.require_operands(has_c ? 4 : 3);

  const Slot zero = d.scopes().constant(0);
  const Slot exact = d.scopes().temporary();
  const auto in_64_bits = [](Operation o, std::int64_t a, std::int64_t b) {
    return static_cast<std::int64_t>(primary_result(o, a, b));
  };
  compute_on(d,
             {exact, emit_element(d, source_word(d, 1), zero, left),
              emit_element(d, source_word(d, 2), zero, right)},
             in_64_bits, operation);
  compute_on(
      d, {d.destination(whole_register(d, 0)), exact, has_c ? source_word(d, 3) : zero},
      [](ScalarEnding e, std::int64_t value, std::uint32_t c) {
        return static_cast<std::uint32_t>(e.apply(value, c));
      },
      ending);
}

/// vop2 or vop4 d[.mask], a[.asel], b[.bsel], c: a scalar step for each element of the mask.
void decode_simd(Decoder& d, Primary primary, std::uint8_t count) {
  const auto bits = static_cast<std::uint8_t>(32 / count);
  const auto select = [&](std::size_t operand, unsigned words, std::uint8_t first) {
    Selector usual{bits, std::vector<std::uint8_t>(count)};
    std::iota(usual.elements.begin(), usual.elements.end(), first);
    const Selector selector = selector_of(d, operand, words, usual);
    const bool complete = operand == 0 || selector.elements.size() == count;
    if (selector.bits != bits || !complete) d.unsupported();
    return selector.elements;
  };
  Operation operation = take_operation(d, primary);
  operation.result.bits = bits;
  const IntegerFormat left{bits, take_signedness(d)};
  const IntegerFormat right{bits, take_signedness(d)};
  d.require_operands(4);

  const Slot a = source_word(d, 1);
  const Slot b = source_word(d, 2);
  Slot so_far = source_word(d, 3);
  const auto mask = select(0, 1, 0);
  for (const std::uint8_t& index : mask) {
    const bool last = &index == &mask.back();
    const Slot next = last ? d.destination(whole_register(d, 0)) : d.scopes().temporary();
    emit_step(d,
              {next, emit_element(d, a, b, {left, select(1, 2, 0)[index]}),
               emit_element(d, a, b, {right, select(2, 2, count)[index]}), so_far},
              operation, index);
    so_far = next;
  }
}

struct MultiplyAdd {
  bool is_signed;
  bool negates_product;
  bool negates_c;
  bool adds_one;
  bool saturates;
  std::uint8_t shift;
};

/// vmad d, [-]a[.asel], [-]b[.bsel], [-]c. Unlike the PTX manual, an H100 takes every whole word as
/// signed.
void decode_vmad(Decoder& d) {
  take_signedness(d);  // The sources alone decide whether the result is signed.
  const Element left = single_element(d, 1, take_signedness(d));
  const Element right = single_element(d, 2, take_signedness(d));
  const auto scale = d.take_one_of({".shr7", ".shr15"});
  const bool negates_product = d.operand(1).negated != d.operand(2).negated;
  const bool negates_c = d.operand(3).negated;
  const MultiplyAdd how{
      left.format.is_signed || right.format.is_signed || negates_product || negates_c,
      negates_product,
      negates_c,
      d.take(".po"),
      d.take(".sat"),
      static_cast<std::uint8_t>(scale ? 7 + 8 * *scale : 0)};
  d.require_operands(4);
  const auto multiply_add = [](MultiplyAdd m, std::int32_t a, std::int32_t b, std::int32_t c) {
    const IntegerFormat word{32, m.is_signed};
    const std::int64_t product = std::int64_t{a} * b;
    const std::int64_t sum = (m.negates_product ? -product : product) +
                             (m.negates_c ? -std::int64_t{c} : c) + (m.adds_one ? 1 : 0);
    const Int128 exact =
        m.is_signed ? sum >> m.shift : static_cast<std::int64_t>(to_bits(sum) >> m.shift);
    return static_cast<std::uint32_t>(m.saturates ? word.clamped(exact) : exact);
  };
  const Slot zero = d.scopes().constant(0);
  compute_on(d,
             {d.destination(d.operand(0)), emit_element(d, source_word(d, 1), zero, left),
              emit_element(d, source_word(d, 2), zero, right), source_word(d, 3)},
             multiply_add, how);
}

template <Primary Which>
void video(Decoder& d) {
  if (d.opcode().ends_with('2')) return decode_simd(d, Which, 2);
  if (d.opcode().ends_with('4')) return decode_simd(d, Which, 4);
  decode_scalar(d, Which);
}

using enum Primary;
constexpr auto opcodes = std::to_array<Opcode>({
    {"vadd", video<add>},         {"vadd2", video<add>},         {"vadd4", video<add>},
    {"vsub", video<sub>},         {"vsub2", video<sub>},         {"vsub4", video<sub>},
    {"vabsdiff", video<absdiff>}, {"vabsdiff2", video<absdiff>}, {"vabsdiff4", video<absdiff>},
    {"vmin", video<min>},         {"vmin2", video<min>},         {"vmin4", video<min>},
    {"vmax", video<max>},         {"vmax2", video<max>},         {"vmax4", video<max>},
    {"vset", video<set>},         {"vset2", video<set>},         {"vset4", video<set>},
    {"vavrg2", video<avrg>},      {"vavrg4", video<avrg>},       {"vshl", video<shl>},
    {"vshr", video<shr>},         {"vmad", decode_vmad},
});

}  // namespace
}  // namespace video_family

std::span<const Opcode> video_opcodes() { return video_family::opcodes; }

}  // namespace ptxrt::emulator
