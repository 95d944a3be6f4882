// Integer arithmetic. It wraps, so it is done on unsigned 64-bit values and then cut.
#include <algorithm>

#include "arithmetic/formats.hpp"
#include "instructions/lanewise.hpp"

namespace ptxrt::emulator {
namespace integer_family {
namespace {

using Words = TypeList<std::uint32_t, std::int32_t>;

/// The type of twice the width.
template <class T>
using Wide = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, std::int32_t,
                       std::conditional_t<sizeof(T) == 4, std::int64_t, Int128>>,
    std::conditional_t<sizeof(T) == 2, std::uint32_t,
                       std::conditional_t<sizeof(T) == 4, std::uint64_t, Uint128>>>;

template <class T>
T sum(T a, T b) {
  return from_bits<T>(to_bits(a) + to_bits(b));
}

template <class T>
T negated(T a) {
  return from_bits<T>(0 - to_bits(a));
}

struct LowHalf {
  template <class T>
  T operator()(T a, T b) const {
    return from_bits<T>(to_bits(a) * to_bits(b));
  }
};

struct HighHalf {
  template <class T>
  T operator()(T a, T b) const {
    return static_cast<T>((Wide<T>{a} * b) >> width<T>);
  }
};

struct WholeProduct {
  template <class T>
  Wide<T> operator()(T a, T b) const {
    return Wide<T>{a} * b;
  }
};

/// Bits `From` and up of the 48-bit product of the low 24 bits.
template <unsigned From>
struct Product24 {
  template <class T>
  T operator()(T a, T b) const {
    constexpr IntegerFormat factor{24, std::is_signed_v<T>};
    return from_bits<T>(factor.wrapped(to_bits(a)) * factor.wrapped(to_bits(b)) >> From);
  }
};

std::uint64_t saturated(std::int64_t value) { return IntegerFormat{32, true}.clamped(value); }

template <class Multiplier, class Types>
void multiply(Decoder& d, Types types) {
  with_type(types, d, [&]<class T>(T) {
    using Result = std::invoke_result_t<Multiplier, T, T>;
    if (d.opcode().starts_with("mul")) {
      compute(d, [](T a, T b) { return Multiplier{}(a, b); });
    } else {
      compute(d, [](T a, T b, Result c) { return sum(Multiplier{}(a, b), c); });
    }
  });
}

template <class Multiplier>
void multiply_high(Decoder& d, auto types) {
  if (d.opcode().starts_with("mul") || !d.take(".sat")) return multiply<Multiplier>(d, types);
  if (!d.take(".s32")) d.unsupported();
  compute(d, [](std::int32_t a, std::int32_t b, std::int32_t c) {
    return saturated(std::int64_t{Multiplier{}(a, b)} + c);
  });
}

void decode_multiply24(Decoder& d) {
  if (d.take(".lo")) return multiply<Product24<0>>(d, Words{});
  if (!d.take(".hi")) d.unsupported();
  multiply_high<Product24<16>>(d, Words{});
}

void decode_multiply(Decoder& d) {
  if (d.take(".lo")) return multiply<LowHalf>(d, Integers{});
  if (d.take(".hi")) return multiply_high<HighHalf>(d, Integers{});
  if (!d.take(".wide")) d.unsupported();
  multiply<WholeProduct>(d, TypeList<std::uint16_t, std::uint32_t, std::int16_t, std::int32_t>{});
}

/// PTX leaves division by zero unspecified. The emulator gives all ones, and never traps.
template <class T>
T quotient(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? negated(a) : static_cast<T>(a / b);
}

template <class T>
T remainder(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? T{0} : static_cast<T>(a % b);
}

template <auto Operation>
void binary(Decoder& d) {
  with_type(Integers{}, d,
            [&]<class T>(T) { compute(d, [](T a, T b) -> T { return Operation(a, b); }); });
}

template <auto Operation>
void additive(Decoder& d) {
  if (!d.take(".sat")) return binary<Operation>(d);
  if (!d.take(".s32")) d.unsupported();
  compute(d, [](std::int32_t a, std::int32_t b) {
    return saturated(Operation(std::int64_t{a}, std::int64_t{b}));
  });
}

template <auto Operation>
void signed_unary(Decoder& d) {
  with_type(TypeList<std::int16_t, std::int32_t, std::int64_t>{}, d,
            [&]<class T>(T) { compute(d, [](T a) -> T { return Operation(a); }); });
}

constexpr auto add = [](auto a, auto b) { return sum(a, b); };
constexpr auto subtract = [](auto a, auto b) { return sum(a, negated(b)); };
constexpr auto divide = [](auto a, auto b) { return quotient(a, b); };
constexpr auto modulo = [](auto a, auto b) { return remainder(a, b); };
constexpr auto smaller = [](auto a, auto b) { return std::min(a, b); };
constexpr auto larger = [](auto a, auto b) { return std::max(a, b); };
constexpr auto negate = [](auto a) { return negated(a); };
constexpr auto magnitude = [](auto a) { return a < 0 ? negated(a) : a; };

void decode_sad(Decoder& d) {
  with_type(Integers{}, d, [&]<class T>(T) {
    compute(d, [](T a, T b, T c) { return sum(subtract(larger(a, b), smaller(a, b)), c); });
  });
}

struct DotProduct {
  IntegerFormat left;
  IntegerFormat right;
  std::uint8_t first_right;
};

/// dp4a multiplies four bytes by four. dp2a multiplies two halves by the low or the high two bytes.
void decode_dot_product(Decoder& d) {
  const auto take_format = [&](std::uint8_t bits) {
    const ptx::Type type = d.take_type();
    if (type.name != "u32" && type.name != "s32") d.unsupported();
    return IntegerFormat{bits, type.name == "s32"};
  };
  const bool halves = d.opcode() == "dp2a";
  const auto part = halves ? d.take_one_of({".lo", ".hi"}) : 0;
  if (!part) d.unsupported();
  const auto operation = [](DotProduct dot, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    std::int64_t total = c;
    for (unsigned i = 0; i < 32U / dot.left.bits; ++i) {
      total += dot.left.element(a, i) * dot.right.element(b, dot.first_right + i);
    }
    return static_cast<std::uint32_t>(total);
  };
  compute(d, operation,
          DotProduct{take_format(halves ? 16 : 8), take_format(8),
                     static_cast<std::uint8_t>(2 * *part)});
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"add", additive<add>},
    {"sub", additive<subtract>},
    {"mul", decode_multiply},
    {"mad", decode_multiply},
    {"mul24", decode_multiply24},
    {"mad24", decode_multiply24},
    {"sad", decode_sad},
    {"dp4a", decode_dot_product},
    {"dp2a", decode_dot_product},
    {"div", binary<divide>},
    {"rem", binary<modulo>},
    {"min", binary<smaller>},
    {"max", binary<larger>},
    {"neg", signed_unary<negate>},
    {"abs", signed_unary<magnitude>},
});

}  // namespace
}  // namespace integer_family

std::span<const Opcode> integer_opcodes() { return integer_family::opcodes; }

}  // namespace ptxrt::emulator
