#include "emulator/arithmetic/arithmetic.hpp"

#include <algorithm>

namespace ptxrt::emulator {

/// Integer and floating-point arithmetic share opcodes, so the type picks the family.
const Opcode* find_arithmetic(const ptx::Instruction& text) {
  const bool floating = std::ranges::any_of(text.modifiers, [](std::string_view modifier) {
    const auto type = ptx::parse_type(modifier);
    return type && type->kind == ptx::Type::Kind::floating;
  });
  return find_opcode(text.opcode, {floating ? floating_opcodes() : integer_opcodes(), bit_opcodes(),
                                   comparison_opcodes(), conversion_opcodes()});
}

}  // namespace ptxrt::emulator
