// f16 and bf16 arithmetic, on one value or a packed pair. It is done in doubles, which hold any
// product exactly, and then rounded once.
#include "arithmetic/float_modifiers.hpp"

namespace ptxrt::emulator {
namespace half_family {
namespace {

/// fma.oob gives 0 for a factor that is the NaN with which TMA fills what is out of bounds.
constexpr std::uint32_t zeroes_fill = 1U << float_mode_bits;
constexpr std::uint32_t out_of_bounds_nan = 0x7FF7;

struct HalfSettings {
  Mode mode;
  FloatFormat format;
  bool packed;
};

using Operands = std::array<double, 3>;
using Operation = double (*)(Mode mode, const Operands& x);

std::uint64_t on_one_half(HalfSettings settings, Operation operation,
                          std::array<std::uint32_t, 3> bits) {
  const FloatFormat format = settings.format;
  const auto is_fill = [](std::uint32_t value) { return (value & 0x7FFFU) == out_of_bounds_nan; };
  if (settings.mode.has(zeroes_fill) && (is_fill(bits[0]) || is_fill(bits[1]))) return 0;
  const auto flush = [&](std::uint64_t value) {
    return settings.mode.has(flush_to_zero) ? format.flushed(value) : value;
  };
  const auto read = [&](std::uint32_t value) { return format.value_of(flush(value & 0xFFFFU)); };
  const double result = operation(settings.mode, {read(bits[0]), read(bits[1]), read(bits[2])});
  const std::uint64_t stored = format.rounded(with_sat_and_relu(settings.mode, result));
  return settings.mode.has(flush_to_zero) && format.underflows(result) ? stored & format.sign()
                                                                       : stored;
}

std::uint64_t on_halves(HalfSettings settings, Operation operation, std::uint32_t a,
                        std::uint32_t b, std::uint32_t c) {
  const std::uint64_t lower = on_one_half(settings, operation, {a, b, c});
  if (!settings.packed) return lower;
  return on_one_half(settings, operation, {a >> 16U, b >> 16U, c >> 16U}) << 16U | lower;
}

template <Operation Compute>
void emit_halves(Decoder& d, std::size_t sources, std::uint32_t mode) {
  const ptx::Type type = d.take_type();
  const HalfSettings settings{{mode | take_flush(d)}, float_format(type), is_packed(type)};
  d.require_operands(1 + sources);
  const auto source = [&](std::size_t i) {
    return i <= sources ? d.source(d.operand(i), type) : d.scopes().constant(0);
  };
  const auto operation = [](HalfSettings how, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    return on_halves(how, Compute, a, b, c);
  };
  compute_on(d, {d.destination(d.operand(0)), source(1), source(2), source(3)}, operation,
             settings);
}

/// An inexact sum gets an odd last bit, so that rounding it again cannot mistake it for a tie.
double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b;
  const double share_of_b = sum - a;
  const double error = (a - (sum - share_of_b)) + (b - share_of_b);
  if (!std::isfinite(sum) || error == 0 || (to_bits(sum) & 1U) != 0) return sum;
  return std::nextafter(sum, std::copysign(HUGE_VAL, error));
}

double add(Mode /*mode*/, const Operands& x) { return x[0] + x[1]; }
double subtract(Mode /*mode*/, const Operands& x) { return x[0] - x[1]; }
double multiply(Mode /*mode*/, const Operands& x) { return x[0] * x[1]; }
double fused(Mode /*mode*/, const Operands& x) { return sum_rounded_to_odd(x[0] * x[1], x[2]); }
double negate(Mode /*mode*/, const Operands& x) { return -x[0]; }
double magnitude(Mode /*mode*/, const Operands& x) { return std::abs(x[0]); }
double smaller(Mode mode, const Operands& x) { return extremum<false>(mode, x[0], x[1]); }
double larger(Mode mode, const Operands& x) { return extremum<true>(mode, x[0], x[1]); }
double hyperbolic_tangent(Mode /*mode*/, const Operands& x) { return std::tanh(x[0]); }

/// ex2. A bf16 result is always flushed. A subnormal f16 result is truncated, as on the GPU.
double power_of_two(Mode mode, const Operands& x) {
  const double power = std::exp2(x[0]);
  if (mode.has(flush_to_zero) || power >= 0x1p-14) return power;
  return std::trunc(power * 0x1p24) * 0x1p-24;
}

template <Operation Compute>
void binary(Decoder& d) {
  d.take(".rn");
  emit_halves<Compute>(d, 2, take_flag(d, ".sat", saturate));
}

void decode_fma(Decoder& d) {
  if (!d.take(".rn")) d.unsupported();
  emit_halves<fused>(d, 3,
                     take_flag(d, ".oob", zeroes_fill) |
                         (d.take(".sat") ? saturate : take_flag(d, ".relu", relu)));
}

template <Operation Compute>
void unary(Decoder& d) {
  emit_halves<Compute>(d, 1, 0);
}

template <Operation Compute>
void min_or_max(Decoder& d) {
  emit_halves<Compute>(d, 2, take_extremum_mode(d));
}

template <Operation Compute>
void approximation(Decoder& d) {
  if (!d.take(".approx")) d.unsupported();
  unary<Compute>(d);
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"add", binary<add>},
    {"sub", binary<subtract>},
    {"mul", binary<multiply>},
    {"fma", decode_fma},
    {"neg", unary<negate>},
    {"abs", unary<magnitude>},
    {"min", min_or_max<smaller>},
    {"max", min_or_max<larger>},
    {"tanh", approximation<hyperbolic_tangent>},
    {"ex2", approximation<power_of_two>},
});

}  // namespace
}  // namespace half_family

std::span<const Opcode> half_opcodes() { return half_family::opcodes; }

}  // namespace ptxrt::emulator
