// Logic, shifts and bit fields.
#include <algorithm>
#include <functional>
#include <limits>

#include "arithmetic/formats.hpp"
#include "instructions/lanewise.hpp"

namespace ptxrt::emulator {
namespace bit_family {
namespace {

using Logical = TypeList<bool, std::uint16_t, std::uint32_t, std::uint64_t>;
using Words = TypeList<std::uint32_t, std::uint64_t>;

using WordsOfEitherSign = TypeList<std::uint32_t, std::uint64_t, std::int32_t, std::int64_t>;

constexpr std::uint32_t clamp = 1;

/// Takes .wrap or .clamp, which say how a bit count above 31 is treated.
std::uint32_t take_wrap_or_clamp(Decoder& d) {
  const auto limit = d.take_one_of({".wrap", ".clamp"});
  if (!limit) d.unsupported();
  return *limit * clamp;
}

unsigned bit_count(Mode mode, std::uint32_t count) {
  return mode.has(clamp) ? std::min(count, 32U) : count % 32;
}

template <class Operation>
void logic(Decoder& d) {
  if (d.has(".pred") && d.opcode() != "xor")
    d.set_flow(d.opcode() == "and" ? DataFlow::Kind::both : DataFlow::Kind::either);
  with_type(Logical{}, d, [&]<class T>(T) {
    compute(d, [](T a, T b) { return from_bits<T>(Operation{}(to_bits(a), to_bits(b))); });
  });
}

void decode_not(Decoder& d) {
  with_type(Logical{}, d,
            [&]<class T>(T) { compute(d, [](T a) { return from_bits<T>(~to_bits(a)); }); });
}

void decode_cnot(Decoder& d) {
  with_type(Unsigned{}, d, [&]<class T>(T) { compute(d, [](T a) { return a == 0; }); });
}

/// lop3: bit 4a + 2b + c of the look-up table is the result for the input bits a, b and c.
std::uint32_t look_up(std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint8_t table) {
  std::uint32_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    const auto where = [row](unsigned bit, std::uint32_t x) { return (row & bit) != 0 ? x : ~x; };
    if (((table >> row) & 1U) != 0) result |= where(4, a) & where(2, b) & where(1, c);
  }
  return result;
}

/// lop3 d, a, b, c, table, and lop3.OP d|p, a, b, c, table, q, where p is `d != 0` OP q.
void decode_lop3(Decoder& d) {
  if (!d.take(".b32")) d.unsupported();
  const auto lop3 = [](std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint8_t table) {
    return look_up(a, b, c, table);
  };
  const auto is_and = d.take_one_of({".or", ".and"});
  if (!is_and) return compute(d, lop3);
  d.require_operands(6);
  if (d.operand(0).kind != ptx::Operand::Kind::pair) d.unsupported();
  const auto source = [&](std::size_t i) {
    return d.source(d.operand(i), ptx_type<std::uint32_t>());
  };
  const Slot result = d.destination(d.operand(0).parts[0]);
  compute_on(d, {result, source(1), source(2), source(3), source(4)}, lop3);
  compute_on(
      d, {d.destination(d.operand(0).parts[1]), result, d.source(d.operand(5), ptx_type<bool>())},
      [](Mode both, std::uint32_t bits, bool q) {
        return both.value != 0 ? bits != 0 && q : bits != 0 || q;
      },
      *is_and);
}

void decode_shl(Decoder& d) {
  with_type(Unsigned{}, d, [&]<class T>(T) {
    compute(d, [](T a, std::uint32_t by) {
      return from_bits<T>(by < width<T> ? to_bits(a) << by : 0);
    });
  });
}

/// A right shift. A shift by the type's width or more leaves only the sign.
template <class T>
T shifted_right(T a, unsigned by) {
  if (by < width<T>) return static_cast<T>(a >> by);
  return std::is_signed_v<T> ? static_cast<T>(a >> (width<T> - 1)) : T{0};
}

void decode_shr(Decoder& d) {
  with_type(Integers{}, d, [&]<class T>(T) {
    compute(d, [](T a, std::uint32_t by) { return shifted_right(a, by); });
  });
}

void decode_shf(Decoder& d) {
  constexpr std::uint32_t left = 2;
  const auto direction = d.take_one_of({".r", ".l"});
  if (!direction || !d.take(".b32")) d.unsupported();
  const auto funnel = [](Mode mode, std::uint32_t low, std::uint32_t high, std::uint32_t count) {
    const unsigned by = bit_count(mode, count);
    const std::uint64_t both = std::uint64_t{high} << 32U | low;
    return static_cast<std::uint32_t>(both >> (mode.has(left) ? 32 - by : by));
  };
  compute(d, funnel, *direction * left | take_wrap_or_clamp(d));
}

/// A field's start or length. The GPU reads only its low byte, unless the field is in 64 bits.
template <class T>
unsigned field_bound(std::uint32_t operand) {
  return sizeof(T) == 8 ? std::min(operand, 0xFFU) : operand & 0xFFU;
}

void decode_bfe(Decoder& d) {
  with_type(WordsOfEitherSign{}, d, [&]<class T>(T) {
    compute(d, [](T a, std::uint32_t start, std::uint32_t length) {
      start = field_bound<T>(start);
      length = field_bound<T>(length);
      const std::uint64_t field = to_bits(shifted_right(a, start)) & ones(length);
      const bool negative = std::is_signed_v<T> && length != 0 &&
                            (to_bits(shifted_right(a, start + length - 1U)) & 1U) != 0;
      return from_bits<T>(negative ? field | ~ones(length) : field);
    });
  });
}

void decode_bfi(Decoder& d) {
  with_type(Words{}, d, [&]<class T>(T) {
    compute(d, [](T field, T into, std::uint32_t start, std::uint32_t length) {
      start = field_bound<T>(start);
      length = field_bound<T>(length);
      if (start >= width<T>) return into;
      const std::uint64_t mask = ones(length) << start;
      return from_bits<T>((into & ~mask) | ((std::uint64_t{field} << start) & mask));
    });
  });
}

void decode_bmsk(Decoder& d) {
  if (!d.take(".b32")) d.unsupported();
  const auto mask = [](Mode mode, std::uint32_t start, std::uint32_t length) {
    return static_cast<std::uint32_t>(ones(bit_count(mode, length)) << bit_count(mode, start));
  };
  compute(d, mask, take_wrap_or_clamp(d));
}

void decode_szext(Decoder& d) {
  with_type(TypeList<std::uint32_t, std::int32_t>{}, d, [&]<class T>(T) {
    const auto extend = [](Mode mode, std::uint32_t a, std::uint32_t length) {
      const IntegerFormat field{static_cast<std::uint8_t>(bit_count(mode, length)),
                                std::is_signed_v<T>};
      return from_bits<T>(field.bits == 0 ? 0 : field.wrapped(a));
    };
    compute(d, extend, take_wrap_or_clamp(d));
  });
}

constexpr std::uint32_t not_found = 0xFFFFFFFF;

/// The highest bit that differs from the sign, or with .shiftamt its distance from the top.
void decode_bfind(Decoder& d) {
  with_type(WordsOfEitherSign{}, d, [&]<class T>(T) {
    const auto find = [](Mode from_top, T a) {
      const std::uint64_t bits = std::cmp_less(a, 0) ? ~to_bits(a) : to_bits(a);
      if (bits == 0) return not_found;
      const unsigned position = 63 - std::countl_zero(bits);
      return from_top.value != 0 ? width<T> - 1 - position : position;
    };
    compute(d, find, d.take(".shiftamt") ? 1U : 0U);
  });
}

/// The nth set bit from `base`, upwards or for a negative n downwards. The 0th is `base` itself.
void decode_fns(Decoder& d) {
  if (!d.take(".b32")) d.unsupported();
  compute(d, [](std::uint32_t mask, std::uint32_t base, std::int32_t nth) {
    if (nth == std::numeric_limits<std::int32_t>::min()) return 0U;  // As measured on a GPU.
    const int step = nth < 0 ? -1 : 1;
    for (std::uint32_t bit = base; bit < 32; bit += step) {
      if (((mask >> bit) & 1U) != 0) {
        if (nth == 0 || nth == step) return bit;
        nth -= step;
      }
      if (nth == 0) break;
    }
    return not_found;
  });
}

void decode_popc(Decoder& d) {
  with_type(Words{}, d, [&]<class T>(T) { compute(d, [](T a) { return std::popcount(a); }); });
}

void decode_clz(Decoder& d) {
  with_type(Words{}, d, [&]<class T>(T) { compute(d, [](T a) { return std::countl_zero(a); }); });
}

void decode_brev(Decoder& d) {
  with_type(Words{}, d, [&]<class T>(T) {
    compute(d, [](T a) {
      T reversed = 0;
      for (unsigned bit = 0; bit < width<T>; ++bit) reversed = reversed << 1U | ((a >> bit) & 1U);
      return reversed;
    });
  });
}

/// Each of four selectors picks one of eight bytes, or with its top bit that byte's sign.
std::uint32_t permuted(std::uint32_t low, std::uint32_t high, std::uint32_t selectors) {
  const std::uint64_t bytes = std::uint64_t{high} << 32U | low;
  std::uint32_t result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4U) {
    auto byte = static_cast<std::uint32_t>(bytes >> (8 * (selectors & 7U))) & 0xFFU;
    if ((selectors & 8U) != 0) byte = byte >= 0x80 ? 0xFFU : 0U;
    result |= byte << (8 * i);
  }
  return result;
}

/// A mode of prmt is four sets of selectors, of which the last operand picks one.
using Permutations = std::array<std::uint16_t, 4>;
constexpr auto permutation_modes = std::to_array<std::pair<std::string_view, Permutations>>({
    {".f4e", {0x3210, 0x4321, 0x5432, 0x6543}},
    {".b4e", {0x5670, 0x6701, 0x7012, 0x0123}},
    {".rc8", {0x0000, 0x1111, 0x2222, 0x3333}},
    {".ecl", {0x3210, 0x3211, 0x3222, 0x3333}},
    {".ecr", {0x0000, 0x1110, 0x2210, 0x3210}},
    {".rc16", {0x1010, 0x3232, 0x1010, 0x3232}},
});

void decode_prmt(Decoder& d) {
  if (!d.take(".b32")) d.unsupported();
  const auto pick = [](Permutations sets, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    return permuted(a, b, sets.at(c % 4));
  };
  for (const auto& [name, sets] : permutation_modes) {
    if (d.take(name)) return compute(d, pick, sets);
  }
  compute(d, [](std::uint32_t a, std::uint32_t b, std::uint32_t c) { return permuted(a, b, c); });
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"and", logic<std::bit_and<>>},
    {"or", logic<std::bit_or<>>},
    {"xor", logic<std::bit_xor<>>},
    {"not", decode_not},
    {"cnot", decode_cnot},
    {"lop3", decode_lop3},
    {"shl", decode_shl},
    {"shr", decode_shr},
    {"shf", decode_shf},
    {"bfe", decode_bfe},
    {"bfi", decode_bfi},
    {"bmsk", decode_bmsk},
    {"szext", decode_szext},
    {"bfind", decode_bfind},
    {"fns", decode_fns},
    {"popc", decode_popc},
    {"clz", decode_clz},
    {"brev", decode_brev},
    {"prmt", decode_prmt},
});

}  // namespace
}  // namespace bit_family

std::span<const Opcode> bit_opcodes() { return bit_family::opcodes; }

}  // namespace ptxrt::emulator
