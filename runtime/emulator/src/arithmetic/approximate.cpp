// f32 and f64 instructions for which the PTX manual gives only a bound. They are computed in
// doubles, so each result is well inside it; the special cases are the GPU's.
#include "arithmetic/float_modifiers.hpp"

namespace ptxrt::emulator {
namespace approximate_family {
namespace {

using Function = double (*)(double);

double reciprocal(double a) { return 1 / a; }
double root(double a) { return std::sqrt(a); }
double reciprocal_root(double a) { return 1 / std::sqrt(a); }
double sine(double a) { return std::sin(a); }
double cosine(double a) { return std::cos(a); }
double hyperbolic_tangent(double a) { return std::tanh(a); }
double power_of_two(double a) { return std::exp2(a); }
double logarithm(double a) { return std::log2(a); }

/// Takes .approx, which only PTX for sm_1x may leave out.
void take_approx(Decoder& d) {
  if (!d.take(".approx") && !is_legacy(d)) d.unsupported();
}

template <Function Compute>
void of_float(Decoder& d) {
  take_approx(d);
  if (!d.take(".f32")) d.unsupported();
  const auto operation = [](Mode mode, float a) {
    return stored_result(mode, static_cast<float>(Compute(flushed(mode, a))));
  };
  compute(d, operation, take_flush(d));
}

/// With .ftz, an f64 instruction reads and writes only the upper 32 bits.
template <Function Compute>
void of_upper_word(Decoder& d) {
  compute(d, [](double a) {
    constexpr FloatFormat upper{11, 20};
    const auto operand = from_bits<double>(upper.flushed(to_bits(a) >> 32U) << 32U);
    return upper.flushed(upper.rounded(Compute(operand))) << 32U;
  });
}

void decode_rsqrt(Decoder& d) {
  if (!d.take(".f64")) return of_float<reciprocal_root>(d);
  take_approx(d);
  if (d.take(".ftz")) return of_upper_word<reciprocal_root>(d);
  compute(d, [](double a) {
    const double result = reciprocal_root(a);
    return std::isnan(result) ? nan_from({a}) : result;
  });
}

void decode_rcp(Decoder& d) {
  if (!d.take(".f64")) return of_float<reciprocal>(d);
  if (!d.take(".approx") || !d.take(".ftz")) d.unsupported();
  of_upper_word<reciprocal>(d);
}

/// div.approx multiplies by the reciprocal, which becomes zero where it would be subnormal.
void decode_div(Decoder& d) {
  constexpr std::uint32_t full_range = 1U << float_mode_bits;
  const auto kind = d.take_one_of({".approx", ".full"});
  if (!kind || !d.take(".f32")) d.unsupported();
  const auto divide = [](Mode mode, float a, float b) {
    const bool lost = !mode.has(full_range) && std::abs(b) > 0x1p126F;
    const float divisor = lost ? std::copysign(HUGE_VALF, b) : flushed(mode, b);
    const double quotient = double{flushed(mode, a)} / divisor;
    const bool vanishes = mode.has(flush_to_zero) && f32_format.underflows(quotient);
    return stored_result(mode, static_cast<float>(vanishes ? quotient * 0 : quotient));
  };
  compute(d, divide, take_flush(d) | *kind * full_range);
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"div", decode_div},
    {"rcp", decode_rcp},
    {"sqrt", of_float<root>},
    {"rsqrt", decode_rsqrt},
    {"sin", of_float<sine>},
    {"cos", of_float<cosine>},
    {"tanh", of_float<hyperbolic_tangent>},
    {"ex2", of_float<power_of_two>},
    {"lg2", of_float<logarithm>},
});

}  // namespace
}  // namespace approximate_family

std::span<const Opcode> approximate_opcodes() { return approximate_family::opcodes; }

}  // namespace ptxrt::emulator
