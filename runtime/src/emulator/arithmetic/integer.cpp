// Integer arithmetic. It wraps, so it is done on unsigned 64-bit values and then cut.
#include <algorithm>
#include <limits>

#include "emulator/instructions/lanewise.hpp"

namespace ptxrt::emulator {
namespace {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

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

template <class Product, class Types>
void multiply(Decoder& d, Types types) {
  with_type(types, d, [&]<class T>(T) {
    using Result = std::invoke_result_t<Product, T, T>;
    if (d.opcode() == "mul") {
      compute(d, [](T a, T b) { return Product{}(a, b); });
    } else {
      compute(d, [](T a, T b, Result c) { return sum(Product{}(a, b), c); });
    }
  });
}

void decode_multiply(Decoder& d) {
  if (d.take(".lo")) return multiply<LowHalf>(d, Integers{});
  if (d.take(".hi")) return multiply<HighHalf>(d, Integers{});
  if (!d.take(".wide")) d.unsupported();
  multiply<WholeProduct>(d, TypeList<std::uint16_t, std::uint32_t, std::int16_t, std::int32_t>{});
}

/// PTX leaves division by zero to the machine; this gives all ones, and never traps.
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

constexpr auto opcodes = std::to_array<Opcode>({
    {"add", binary<add>},
    {"sub", binary<subtract>},
    {"mul", decode_multiply},
    {"mad", decode_multiply},
    {"div", binary<divide>},
    {"rem", binary<modulo>},
    {"min", binary<smaller>},
    {"max", binary<larger>},
    {"neg", signed_unary<negate>},
    {"abs", signed_unary<magnitude>},
});

}  // namespace

std::span<const Opcode> integer_opcodes() { return opcodes; }

}  // namespace ptxrt::emulator
