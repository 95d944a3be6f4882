// Logic, shifts and bit fields.
#include <algorithm>
#include <functional>

#include "emulator/instructions/lanewise.hpp"

namespace ptxrt::emulator {
namespace {

using Logical = TypeList<bool, std::uint16_t, std::uint32_t, std::uint64_t>;
using Words = TypeList<std::uint32_t, std::uint64_t>;

std::uint64_t ones(unsigned count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

template <class Operation>
void logic(Decoder& d) {
  with_type(Logical{}, d, [&]<class T>(T) {
    compute(d, [](T a, T b) { return from_bits<T>(Operation{}(to_bits(a), to_bits(b))); });
  });
}

void decode_not(Decoder& d) {
  with_type(Logical{}, d,
            [&]<class T>(T) { compute(d, [](T a) { return from_bits<T>(~to_bits(a)); }); });
}

void decode_shl(Decoder& d) {
  with_type(Unsigned{}, d, [&]<class T>(T) {
    compute(d, [](T a, std::uint32_t by) {
      return from_bits<T>(by < width<T> ? to_bits(a) << by : 0);
    });
  });
}

/// A shift by the width or more leaves only the sign.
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
  constexpr std::uint32_t left = 1;
  constexpr std::uint32_t clamp = 2;
  const auto direction = d.take_one_of({".r", ".l"});
  const auto limit = d.take_one_of({".wrap", ".clamp"});
  if (!direction || !limit || !d.take(".b32")) d.unsupported();
  const auto funnel = [](Mode mode, std::uint32_t low, std::uint32_t high, std::uint32_t count) {
    const unsigned by = (mode.value & clamp) != 0 ? std::min(count, 32U) : count % 32;
    const std::uint64_t both = std::uint64_t{high} << 32U | low;
    return static_cast<std::uint32_t>(both >> ((mode.value & left) != 0 ? 32 - by : by));
  };
  compute(d, funnel, *direction * left + *limit * clamp);
}

void decode_bfe(Decoder& d) {
  using Types = TypeList<std::uint32_t, std::uint64_t, std::int32_t, std::int64_t>;
  with_type(Types{}, d, [&]<class T>(T) {
    compute(d, [](T a, std::uint8_t start, std::uint8_t length) {
      const std::uint64_t field = to_bits(shifted_right(a, start)) & ones(length);
      const bool negative = std::is_signed_v<T> && length != 0 &&
                            (to_bits(shifted_right(a, start + length - 1U)) & 1U) != 0;
      return from_bits<T>(negative ? field | ~ones(length) : field);
    });
  });
}

void decode_bfi(Decoder& d) {
  with_type(Words{}, d, [&]<class T>(T) {
    compute(d, [](T field, T into, std::uint8_t start, std::uint8_t length) {
      if (start >= width<T>) return into;
      const std::uint64_t mask = ones(length) << start;
      return from_bits<T>((into & ~mask) | ((std::uint64_t{field} << start) & mask));
    });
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
void decode_prmt(Decoder& d) {
  if (!d.take(".b32")) d.unsupported();
  compute(d, [](std::uint32_t low, std::uint32_t high, std::uint32_t selectors) {
    const std::uint64_t bytes = std::uint64_t{high} << 32U | low;
    std::uint32_t result = 0;
    for (unsigned i = 0; i < 4; ++i, selectors >>= 4U) {
      auto byte = static_cast<std::uint32_t>(bytes >> (8 * (selectors & 7U))) & 0xFFU;
      if ((selectors & 8U) != 0) byte = byte >= 0x80 ? 0xFFU : 0U;
      result |= byte << (8 * i);
    }
    return result;
  });
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"and", logic<std::bit_and<>>},
    {"or", logic<std::bit_or<>>},
    {"xor", logic<std::bit_xor<>>},
    {"not", decode_not},
    {"shl", decode_shl},
    {"shr", decode_shr},
    {"shf", decode_shf},
    {"bfe", decode_bfe},
    {"bfi", decode_bfi},
    {"popc", decode_popc},
    {"clz", decode_clz},
    {"brev", decode_brev},
    {"prmt", decode_prmt},
});

}  // namespace

std::span<const Opcode> bit_opcodes() { return opcodes; }

}  // namespace ptxrt::emulator
