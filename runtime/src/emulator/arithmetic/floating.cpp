// f32 and f64 arithmetic, rounded to nearest. The host's result for an approximate instruction is
// well inside the bound that the PTX manual gives it.
#include "emulator/arithmetic/real.hpp"

namespace ptxrt::emulator {
namespace {

template <std::size_t Operands, auto Operation>
void arithmetic(Decoder& d) {
  d.take_one_of({".rn", ".approx", ".full"});
  const std::uint32_t modifiers = take_real_mode(d);
  with_type(Reals{}, d, [&]<class T>(T) {
    if constexpr (Operands == 1) {
      compute(
          d, [](Mode m, T a) { return finished<T>(m, Operation(flushed(m, a))); }, modifiers);
    } else if constexpr (Operands == 2) {
      compute(
          d,
          [](Mode m, T a, T b) { return finished<T>(m, Operation(flushed(m, a), flushed(m, b))); },
          modifiers);
    } else {
      compute(
          d,
          [](Mode m, T a, T b, T c) {
            return finished<T>(m, Operation(flushed(m, a), flushed(m, b), flushed(m, c)));
          },
          modifiers);
    }
  });
}

constexpr auto add = [](auto a, auto b) { return a + b; };
constexpr auto subtract = [](auto a, auto b) { return a - b; };
constexpr auto multiply = [](auto a, auto b) { return a * b; };
constexpr auto divide = [](auto a, auto b) { return a / b; };
constexpr auto fused = [](auto a, auto b, auto c) { return std::fma(a, b, c); };
constexpr auto negate = [](auto a) { return -a; };
constexpr auto magnitude = [](auto a) { return std::abs(a); };
constexpr auto reciprocal = [](auto a) { return 1 / a; };
constexpr auto root = [](auto a) { return std::sqrt(a); };
constexpr auto reciprocal_root = [](auto a) { return 1 / std::sqrt(a); };
constexpr auto sine = [](auto a) { return std::sin(a); };
constexpr auto cosine = [](auto a) { return std::cos(a); };
constexpr auto hyperbolic_tangent = [](auto a) { return std::tanh(a); };
constexpr auto power_of_two = [](auto a) { return std::exp2(a); };
constexpr auto logarithm = [](auto a) { return std::log2(a); };

/// A NaN loses to a number, and -0 is less than +0.
constexpr auto smaller = [](auto a, auto b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
};
constexpr auto larger = [](auto a, auto b) {
  return std::isnan(b) || a > b || (a == b && !std::signbit(a)) ? a : b;
};

void decode_copysign(Decoder& d) {
  with_type(Reals{}, d, [&]<class T>(T) {
    compute(d, [](T sign, T value) { return std::copysign(value, sign); });
  });
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"add", arithmetic<2, add>},
    {"sub", arithmetic<2, subtract>},
    {"mul", arithmetic<2, multiply>},
    {"div", arithmetic<2, divide>},
    {"fma", arithmetic<3, fused>},
    {"mad", arithmetic<3, fused>},
    {"min", arithmetic<2, smaller>},
    {"max", arithmetic<2, larger>},
    {"neg", arithmetic<1, negate>},
    {"abs", arithmetic<1, magnitude>},
    {"rcp", arithmetic<1, reciprocal>},
    {"sqrt", arithmetic<1, root>},
    {"rsqrt", arithmetic<1, reciprocal_root>},
    {"sin", arithmetic<1, sine>},
    {"cos", arithmetic<1, cosine>},
    {"tanh", arithmetic<1, hyperbolic_tangent>},
    {"ex2", arithmetic<1, power_of_two>},
    {"lg2", arithmetic<1, logarithm>},
    {"copysign", decode_copysign},
});

}  // namespace

std::span<const Opcode> floating_opcodes() { return opcodes; }

}  // namespace ptxrt::emulator
