// What sm_89 and sm_90 added for narrow types: pairs of FP8, and of 16-bit integers.
#include "arithmetic/float_modifiers.hpp"

namespace ptxrt::emulator {
namespace packed_family {
namespace {

/// e5m2 is like IEEE 754. e4m3 has no infinities: its top exponent holds numbers, but for one NaN.
struct Fp8Conversion {
  bool is_e4m3;
  bool has_relu;

  static constexpr std::uint64_t nan = 0x7F;
  static constexpr std::uint64_t sign = 0x80;
  static constexpr std::uint64_t e4m3_doubling = 0x08;

  [[nodiscard]] FloatFormat format() const {
    return is_e4m3 ? FloatFormat{4, 3} : FloatFormat{5, 2};
  }
  [[nodiscard]] double clamped(double value) const {
    return with_sat_and_relu({has_relu ? relu : 0}, value);
  }

  [[nodiscard]] std::uint64_t narrowed(double value) const {
    if (std::isnan(value)) return nan;
    const double largest = is_e4m3 ? 448 : 57344;
    value = std::clamp(clamped(value), -largest, largest);
    return is_e4m3 && std::abs(value) > 1 ? format().rounded(value / 2) + e4m3_doubling
                                          : format().rounded(value);
  }

  [[nodiscard]] std::uint64_t widened(std::uint64_t bits) const {
    if (is_e4m3 && (bits & ~sign) == nan) return f16_format.nan();
    const bool is_top = is_e4m3 && (bits & ~sign) >= format().infinity();
    return f16_format.rounded(
        clamped(is_top ? 2 * format().value_of(bits - e4m3_doubling) : format().value_of(bits)));
  }
};

void decode_fp8_cvt(Decoder& d) {
  constexpr auto names = std::to_array<std::string_view>({".e4m3x2", ".e5m2x2", ".f16x2", ".f32"});
  const auto to = d.take_next_of(names);
  const auto from = d.take_next_of(names);
  if (!to || !from || !d.take(".rn")) d.unsupported();
  const Fp8Conversion how{std::min(*to, *from) == 0, d.take(".relu")};
  if (*to == 2) {
    return compute(
        d,
        [](Fp8Conversion c, std::uint16_t a) {
          return c.widened(a >> 8U) << 16U | c.widened(a & 0xFFU);
        },
        how);
  }
  if (*to > 2 || *from < 2 || !d.take(".satfinite")) d.unsupported();
  if (*from == 3) {
    return compute(
        d, [](Fp8Conversion c, float a, float b) { return c.narrowed(a) << 8U | c.narrowed(b); },
        how);
  }
  const auto from_halves = [](Fp8Conversion c, std::uint32_t a) {
    return c.narrowed(f16_format.value_of(a >> 16U)) << 8U |
           c.narrowed(f16_format.value_of(a & 0xFFFFU));
  };
  compute(d, from_halves, how);
}

struct PackedIntegers {
  IntegerFormat format;
  bool has_relu;
};

/// An operation on .s16x2 or .u16x2, or on an .s32 with .relu.
template <auto Operation>
void on_integers(Decoder& d) {
  const auto type = d.take_one_of({".u16x2", ".s16x2", ".s32"});
  if (!type) d.unsupported();
  const auto on_each = [](PackedIntegers how, std::uint32_t a, std::uint32_t b) {
    const IntegerFormat format = how.format;
    std::uint64_t packed = 0;
    for (unsigned i = 0; i < 32U / format.bits; ++i) {
      const std::int64_t result = Operation(format.element(a, i), format.element(b, i));
      packed |= (how.has_relu && result < 0 ? 0 : to_bits(result) & ones(format.bits))
                << (i * format.bits);
    }
    return packed;
  };
  compute(d, on_each,
          PackedIntegers{{static_cast<std::uint8_t>(*type == 2 ? 32 : 16), *type != 0},
                         d.take(".relu")});
}

constexpr auto sum = [](std::int64_t a, std::int64_t b) { return a + b; };
constexpr auto least = [](std::int64_t a, std::int64_t b) { return std::min(a, b); };
constexpr auto greatest = [](std::int64_t a, std::int64_t b) { return std::max(a, b); };

constexpr auto opcodes = std::to_array<Opcode>({
    {"cvt", decode_fp8_cvt},
    {"add", on_integers<sum>},
    {"min", on_integers<least>},
    {"max", on_integers<greatest>},
});

}  // namespace
}  // namespace packed_family

std::span<const Opcode> packed_opcodes() { return packed_family::opcodes; }

}  // namespace ptxrt::emulator
