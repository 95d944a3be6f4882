// Conversions between numbers.
#include "arithmetic/float_modifiers.hpp"

namespace ptxrt::emulator {
namespace conversion_family {
namespace {

template <class To, class From>
struct Conversion {
  To to;
  From from;
  std::uint8_t flags = 0;
  Rounding rounding{};

  [[nodiscard]] Mode mode() const { return {flags}; }
};

using BetweenIntegers = Conversion<IntegerFormat, IntegerFormat>;
using FromInteger = Conversion<FloatFormat, IntegerFormat>;
using ToInteger = Conversion<IntegerFormat, FloatFormat>;
using BetweenFloats = Conversion<FloatFormat, FloatFormat>;

constexpr std::uint32_t to_integral = 1U << float_mode_bits;
constexpr std::uint32_t satfinite = to_integral << 1U;

double round_to_integral(double value, Rounding rounding) {
  if (rounding == Rounding::toward_zero) return std::trunc(value);
  if (rounding == Rounding::down) return std::floor(value);
  return rounding == Rounding::up ? std::ceil(value) : std::nearbyint(value);
}

/// .ftz applies to f32 alone.
std::uint64_t flushed(Mode mode, FloatFormat format, std::uint64_t bits) {
  return mode.has(flush_to_zero) && format == f32_format ? format.flushed(bits) : bits;
}

template <class To>
double source_value(Conversion<To, FloatFormat> how, std::uint64_t bits) {
  const double value =
      how.from.value_of(flushed(how.mode(), how.from, bits & ones(how.from.bits())));
  return how.mode().has(to_integral) ? round_to_integral(value, how.rounding) : value;
}

std::uint64_t converted(BetweenIntegers how, std::uint64_t bits) {
  if (how.mode().has(saturate)) return how.to.clamped(how.from.value_of(bits));
  return how.to.wrapped(how.from.wrapped(bits));
}

std::uint64_t converted(FromInteger how, std::uint64_t bits) {
  Int128 value = how.from.value_of(bits);
  if (how.mode().has(saturate)) value = value > 0 ? 1 : 0;
  return how.to.rounded(value < 0, static_cast<std::uint64_t>(value < 0 ? -value : value), 0,
                        how.rounding);
}

/// A value out of range saturates. NaN gives 0, except from an f64 or to 64 bits, where it gives a
/// result with only the top bit set.
std::uint64_t converted(ToInteger how, std::uint64_t bits) {
  const double value = source_value(how, bits);
  if (std::isnan(value)) {
    const bool wide = how.to.bits == 64 || how.from == f64_format;
    return wide ? how.to.wrapped(std::uint64_t{1} << (how.to.bits - 1U)) : 0;
  }
  if (std::abs(value) < 0x1p63) return how.to.clamped(static_cast<std::int64_t>(value));
  return how.to.clamped(static_cast<Int128>(std::clamp(value, -0x1p64, 0x1p64)));
}

/// Converts a NaN as the GPU does. Conversions that only move bits pass it through. To or from an
/// f64, it keeps its sign and as much of its payload as fits.
std::uint64_t converted_nan(BetweenFloats how, std::uint64_t bits) {
  bits &= ones(how.from.bits());
  if (how.flags == 0 && how.to == how.from && how.to.bits() >= 32) return bits;
  if (how.flags == 0 && how.to == f32_format && how.from == bf16_format) return bits << 16U;
  if (how.rounding == Rounding::nearest_away) {
    return (bits >> (how.from.bits() - how.to.bits())) - (how.mode().has(satfinite) ? 1 : 0);
  }
  if (how.mode().has(flush_to_zero) && how.from == f32_format) bits = f32_format.nan();
  if (how.to != f64_format && how.from != f64_format) return how.to.nan();
  const std::uint64_t payload = bits << (64U - how.from.fraction_bits) | f64_format.sign();
  const std::uint64_t sign = (bits & how.from.sign()) != 0 ? how.to.sign() : 0;
  return sign | how.to.infinity() | payload >> (64U - how.to.fraction_bits);
}

std::uint64_t converted(BetweenFloats how, std::uint64_t bits) {
  const double value = with_sat_and_relu(how.mode(), source_value(how, bits));
  if (std::isnan(value)) return converted_nan(how, bits);
  const std::uint64_t result = how.to.rounded(value, how.rounding);
  const bool infinite = (result & ~how.to.sign()) == how.to.infinity();
  if (infinite && how.mode().has(satfinite)) return result - 1;
  const bool flushes = how.mode().has(flush_to_zero) && how.to == f32_format;
  return flushes && how.to.underflows(value, how.rounding) ? result & how.to.sign() : result;
}

template <class To, class From>
void emit_conversion(Decoder& d, const ptx::Type& from, Conversion<To, From> how) {
  d.require_operands(2);
  const auto convert = [](Conversion<To, From> c, std::uint64_t a) { return converted(c, a); };
  compute_on(d, {d.destination(d.operand(0)), d.source(d.operand(1), from)}, convert, how);
}

/// Takes .ftz and .sat. The GPU never flushes when converting to f16, and sm_1x's implicit flush
/// does not apply to 64-bit types.
std::uint8_t take_flags(Decoder& d, const ptx::Type& to, const ptx::Type& from,
                        std::uint32_t others = 0) {
  const bool flushes = d.take(".ftz") || (is_legacy(d) && to.size < 8 && from.size < 8);
  if (flushes && to.name != "f16") others |= flush_to_zero;
  return static_cast<std::uint8_t>(others | take_flag(d, ".sat", saturate));
}

std::optional<Rounding> take_integral_rounding(Decoder& d) {
  const auto choice = d.take_one_of({".rni", ".rzi", ".rmi", ".rpi"});
  return choice ? std::optional(static_cast<Rounding>(*choice)) : std::nullopt;
}

Rounding required(const Decoder& d, std::optional<Rounding> rounding) {
  if (!rounding) d.unsupported();
  return *rounding;
}

void decode_between_floats(Decoder& d, const ptx::Type& to, const ptx::Type& from) {
  auto rounding = take_integral_rounding(d);
  const std::uint8_t flags = take_flags(d, to, from,
                                        (rounding ? to_integral : 0) | take_flag(d, ".relu", relu) |
                                            take_flag(d, ".satfinite", satfinite));
  if (!rounding)
    rounding = to.name == "tf32" && d.take(".rna") ? Rounding::nearest_away : take_rounding(d);
  const BetweenFloats how{float_format(to), float_format(from), flags,
                          rounding.value_or(Rounding{})};

  if (is_packed(to)) {
    const auto both = [](BetweenFloats c, float upper, float lower) {
      return converted(c, to_bits(upper)) << 16U | converted(c, to_bits(lower));
    };
    return compute(d, both, how);
  }
  if (how.to == tf32_format) {
    const auto in_upper_bits = [](BetweenFloats c, float a) {
      return converted(c, to_bits(a)) << (32 - tf32_format.bits());
    };
    return compute(d, in_upper_bits, how);
  }
  emit_conversion(d, from, how);
}

/// cvt.pack.sat d, a, b[, c]: b goes lowest, then a, and then as much of c as fits.
void decode_pack(Decoder& d) {
  const auto type = d.take_one_of({".u2", ".s2", ".u4", ".s4", ".u8", ".s8", ".u16", ".s16"});
  if (!type || !d.take(".sat") || !d.take(".s32")) d.unsupported();
  const IntegerFormat format{static_cast<std::uint8_t>(2U << (*type / 2)), *type % 2 != 0};
  const bool has_rest = format.bits < 16;
  if (has_rest && !d.take(".b32")) d.unsupported();
  d.require_operands(has_rest ? 4 : 3);

  const auto source = [&](std::size_t i) { return d.source(d.operand(i), ptx_type<int>()); };
  const auto pack = [](IntegerFormat to, std::int32_t a, std::int32_t b, std::uint32_t rest) {
    std::uint64_t packed = rest;
    for (const std::int32_t value : {a, b}) {
      packed = packed << to.bits | (to.clamped(value) & ones(to.bits));
    }
    return static_cast<std::uint32_t>(packed);
  };
  compute_on(d,
             {d.destination(d.operand(0)), source(1), source(2),
              has_rest ? source(3) : d.scopes().constant(0)},
             pack, format);
}

bool is_scalar_float(const ptx::Type& type) {
  return type.kind == ptx::Type::Kind::floating && !is_packed(type) && type.name != "tf32";
}

void decode_cvt(Decoder& d) {
  if (d.take(".pack")) return decode_pack(d);
  const ptx::Type to = d.take_type();
  const ptx::Type from = d.take_type();
  if (is_integer(to) && is_integer(from)) {
    emit_conversion(
        d, from,
        BetweenIntegers{integer_format(to), integer_format(from), take_flags(d, to, from)});
  } else if (is_scalar_float(to) && is_integer(from)) {
    emit_conversion(d, from,
                    FromInteger{float_format(to), integer_format(from), take_flags(d, to, from),
                                required(d, take_rounding(d))});
  } else if (is_integer(to) && is_scalar_float(from)) {
    emit_conversion(
        d, from,
        ToInteger{integer_format(to), float_format(from), take_flags(d, to, from, to_integral),
                  required(d, take_integral_rounding(d))});
  } else if (is_scalar_float(from) &&
             (is_scalar_float(to) || (from.name == "f32" && to.kind == from.kind))) {
    decode_between_floats(d, to, from);
  } else {
    d.unsupported();
  }
}

constexpr auto opcodes = std::to_array<Opcode>({{"cvt", decode_cvt}});

}  // namespace
}  // namespace conversion_family

std::span<const Opcode> conversion_opcodes() { return conversion_family::opcodes; }

}  // namespace ptxrt::emulator
