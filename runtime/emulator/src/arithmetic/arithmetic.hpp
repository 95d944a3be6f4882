// The instructions that compute a value from others, lane by lane.
#pragma once

#include "decoder.hpp"

namespace ptxrt::emulator {

/// Null unless the instruction is in one of the arithmetic families.
const Opcode* find_arithmetic(const ptx::Instruction& text);

std::span<const Opcode> integer_opcodes();
std::span<const Opcode> carry_opcodes();
std::span<const Opcode> packed_opcodes();
std::span<const Opcode> video_opcodes();
std::span<const Opcode> bit_opcodes();
std::span<const Opcode> floating_opcodes();
std::span<const Opcode> approximate_opcodes();
std::span<const Opcode> half_opcodes();
std::span<const Opcode> comparison_opcodes();
std::span<const Opcode> conversion_opcodes();

}  // namespace ptxrt::emulator
