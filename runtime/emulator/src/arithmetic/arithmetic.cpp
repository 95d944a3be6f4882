#include "arithmetic/arithmetic.hpp"

#include <algorithm>

namespace ptxrt::emulator {
namespace {

/// Several families have an add or a div, so the modifiers choose between them.
std::span<const Opcode> family_by_modifiers(const ptx::Instruction& text) {
  const auto has_any = [&](std::initializer_list<std::string_view> wanted) {
    return std::ranges::find_first_of(text.modifiers, wanted) != text.modifiers.end();
  };
  if (has_any({".e4m3x2", ".e5m2x2", ".u16x2", ".s16x2"}) ||
      (has_any({".relu"}) && has_any({".s32"})))
    return packed_opcodes();
  if (has_any({".f16", ".f16x2", ".bf16", ".bf16x2"})) return half_opcodes();
  if (has_any({".approx", ".full"})) return approximate_opcodes();
  if (has_any({".f32", ".f64"})) return floating_opcodes();
  return has_any({".cc"}) ? carry_opcodes() : integer_opcodes();
}

}  // namespace

const Opcode* find_arithmetic(const ptx::Instruction& text) {
  return find_opcode(
      text, {family_by_modifiers(text), bit_opcodes(), comparison_opcodes(), conversion_opcodes(),
             carry_opcodes(), approximate_opcodes(), video_opcodes()});
}

}  // namespace ptxrt::emulator
