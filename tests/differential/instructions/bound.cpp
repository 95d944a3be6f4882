#include "differential/instructions/bound.hpp"

#include <cmath>
#include <numbers>

#include "differential/instructions/samples.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

struct Finite {
  double value;
  double ulp;
};

std::optional<Finite> finite_value(const FloatLayout& layout, std::uint64_t bits) {
  if ((bits & layout.infinity()) == layout.infinity()) return std::nullopt;
  const std::uint64_t step = layout.smallest_normal();
  const auto biased = static_cast<int>((bits & layout.infinity()) / step);
  const double ulp =
      std::ldexp(1.0, std::max(biased, 1) - static_cast<int>(layout.bias() + layout.fraction_bits));
  const double size = static_cast<double>(bits % step + (biased == 0 ? 0 : step)) * ulp;
  return Finite{(bits & layout.sign()) != 0 ? -size : size, ulp};
}

/// The PTX manual's error bound for sin.approx and cos.approx. It gives none beyond 100 pi.
double sine_bound(double angle) {
  if (std::abs(angle) <= 2 * std::numbers::pi) return std::exp2(-20.5);
  return std::abs(angle) <= 100 * std::numbers::pi ? std::exp2(-14.7) : 2;
}

/// The PTX manual's error bound for an approximate form. The manual gives none for f64, so there
/// the bound is one unit in the last place that is computed.
double manual_bound(const Form& form, double a, Finite result) {
  const auto is = [&](std::string_view start) { return form.code.starts_with(start); };
  const auto relative = [&](double power) { return std::abs(result.value) * std::exp2(power); };
  if (form.result == "f64") return result.ulp * (support::contains(form.code, ".ftz") ? 0x1p32 : 1);
  if (form.result.starts_with("f16")) return is("ex2") ? relative(-9.9) : std::exp2(-10.987);
  if (form.result.starts_with("bf16")) return is("ex2") ? relative(-7) : 0x1p-8;
  if (is("sin") || is("cos")) return sine_bound(a);
  if (is("lg2")) return a > 0.5 && a < 2 ? 0x1p-22 : relative(-22);
  if (is("tanh")) return relative(-11);
  if (is("sqrt")) return relative(-23);
  if (is("rsqrt")) return relative(-22.9);
  return (is("rcp") ? 1 : 2) * result.ulp;
}

bool element_within_bound(const Form& form, std::uint64_t a, std::uint64_t emulated,
                          std::uint64_t on_gpu) {
  if (emulated == on_gpu) return true;
  const FloatLayout layout = FloatLayout::of(form.result).value();
  const auto operand = finite_value(layout, a);
  const auto ours = finite_value(layout, emulated);
  const auto theirs = finite_value(layout, on_gpu);
  if (!operand || !ours || !theirs || (ours->value == 0 && theirs->value == 0)) return false;
  return std::abs(ours->value - theirs->value) <=
         manual_bound(form, operand->value, *ours) + ours->ulp / 2;
}

}  // namespace

bool is_approximate(const Form& form) {
  return support::contains(form.code, ".approx") || support::contains(form.code, ".full");
}

bool within_bound(const Form& form, std::uint64_t a, std::uint64_t emulated, std::uint64_t on_gpu) {
  if (!form.result.ends_with("x2")) return element_within_bound(form, a, emulated, on_gpu);
  return element_within_bound(form, a & 0xFFFFU, emulated & 0xFFFFU, on_gpu & 0xFFFFU) &&
         element_within_bound(form, a >> 16U, emulated >> 16U, on_gpu >> 16U);
}

}  // namespace ptxrt::test
