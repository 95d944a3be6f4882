// f32 and f64 arithmetic whose result IEEE 754 defines. The host computes it.
#include <limits>

#include "arithmetic/float_modifiers.hpp"
#include "arithmetic/host.hpp"

namespace ptxrt::emulator {
namespace floating_family {
namespace {

constexpr auto add = [](auto a, auto b) { return a + b; };
constexpr auto subtract = [](auto a, auto b) { return a - b; };
constexpr auto multiply = [](auto a, auto b) { return a * b; };
constexpr auto fused = [](auto a, auto b, auto c) { return std::fma(a, b, c); };
constexpr auto divide = [](auto a, auto b) { return a / b; };
constexpr auto reciprocal = [](auto a) { return 1 / a; };
constexpr auto root = [](auto a) { return std::sqrt(a); };
constexpr auto negate = [](auto a) { return -a; };
constexpr auto magnitude = [](auto a) { return std::abs(a); };

Rounding rounding_in(Mode mode) { return static_cast<Rounding>(mode.value >> float_mode_bits); }

/// Runs `Compute` in the instruction's rounding mode. It loads its operands and stores its results
/// between the two mode changes, so no compiler can move the arithmetic outside them.
template <Handler Compute>
void with_directed_rounding(const Instruction& instruction, Warp& warp, LaneMask lanes) {
  const HostRounding rounding(rounding_in({instruction.mode}));
  Compute(instruction, warp, lanes);
}

/// `Operation` on operands of types `T` and `Others`, as the GPU does it.
template <auto Operation, class T, class... Others>
struct WithModifiers {
  T operator()(Mode mode, T first, Others... others) const {
    const T result = Operation(flushed(mode, first), flushed(mode, others)...);
    if constexpr (std::is_same_v<T, double>) {
      if (!std::isnan(result)) return result;
      constexpr bool divides = std::is_same_v<const decltype(Operation), decltype(divide)>;
      if constexpr (divides) return nan_from({first, others...});
      return nan_from({others..., first});  // The order in which an H100 picks a NaN.
    } else {
      if (mode.has(flush_to_zero) && std::abs(result) == std::numeric_limits<float>::min()) {
        const double precise =
            Operation(double{flushed(mode, first)}, double{flushed(mode, others)}...);
        if (f32_format.underflows(precise, rounding_in(mode)))
          return stored_result(mode, result * 0);
      }
      return stored_result(mode, result);
    }
  }
};

/// WithModifiers<> for an instruction with no modifiers, so that the compiler can remove the checks
/// of them.
template <auto Operation, class... Types>
struct WithoutModifiers {
  auto operator()(Types... operands) const {
    return WithModifiers<Operation, Types...>{}({}, operands...);
  }
};

template <auto Operation, bool Common, class... Types>
void emit_rounded(Decoder& d, Mode mode) {
  using General = LanewiseOf<WithModifiers<Operation, Types...>>;
  Handler handler = General::run;
  if (rounding_in(mode) != Rounding::nearest_even) handler = with_directed_rounding<General::run>;
  if constexpr (Common) {
    if (mode.value == 0)
      handler = avx2_or_baseline<LanewiseOf<WithoutModifiers<Operation, Types...>>::run>();
  }
  d.emit({.handler = handler, .slots = General::slots(d), .mode = mode.value});
}

/// Decodes an instruction that takes a rounding mode. `Common` marks add, sub, mul and fma: only
/// they take .sat, may omit the rounding, and have a fast path.
template <std::size_t Sources, auto Operation, bool Common>
void rounded(Decoder& d) {
  const auto rounding = take_rounding(d);
  if (!rounding && !Common && !is_legacy(d)) d.unsupported();
  with_type(Floats{}, d, [&]<class T>(T) {
    Mode mode{static_cast<std::uint32_t>(rounding.value_or(Rounding{})) << float_mode_bits};
    if (std::is_same_v<T, float>) mode.value |= take_flush(d);
    if (std::is_same_v<T, float> && Common) mode.value |= take_flag(d, ".sat", saturate);
    if constexpr (Sources == 1) emit_rounded<Operation, Common, T>(d, mode);
    if constexpr (Sources == 2) emit_rounded<Operation, Common, T, T>(d, mode);
    if constexpr (Sources == 3) emit_rounded<Operation, Common, T, T, T>(d, mode);
  });
}

template <auto Operation>
void change_sign(Decoder& d) {
  with_type(Floats{}, d,
            [&]<class T>(T) { compute(d, WithModifiers<Operation, T>{}, take_flush(d)); });
}

template <bool Larger>
void min_or_max(Decoder& d) {
  if (d.take(".f64")) {
    return compute(d, [](double a, double b) {
      return std::isnan(a) && std::isnan(b) ? nan_from({b, a}) : extremum<Larger>({}, a, b);
    });
  }
  if (!d.take(".f32") || d.operand_count() > 3) d.unsupported();  // sm_100 takes three sources
  const auto operation = [](Mode mode, float a, float b) {
    return stored_result(mode, extremum<Larger>(mode, flushed(mode, a), flushed(mode, b)));
  };
  compute(d, operation, take_flush(d) | take_extremum_mode(d));
}

void decode_copysign(Decoder& d) {
  with_type(Floats{}, d, [&]<class T>(T) {
    compute(d, [](T sign, T value) { return std::copysign(value, sign); });
  });
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"add", rounded<2, add, true>},
    {"sub", rounded<2, subtract, true>},
    {"mul", rounded<2, multiply, true>},
    {"fma", rounded<3, fused, true>},
    {"mad", rounded<3, fused, true>},
    {"div", rounded<2, divide, false>},
    {"rcp", rounded<1, reciprocal, false>},
    {"sqrt", rounded<1, root, false>},
    {"neg", change_sign<negate>},
    {"abs", change_sign<magnitude>},
    {"min", min_or_max<false>},
    {"max", min_or_max<true>},
    {"copysign", decode_copysign},
});

}  // namespace
}  // namespace floating_family

std::span<const Opcode> floating_opcodes() { return floating_family::opcodes; }

}  // namespace ptxrt::emulator
