// PTX's constant expressions: C's operators on 64-bit integers, and the arithmetic ones on doubles.
#pragma once

#include <optional>

#include "ptxrt/ptx/body.hpp"
#include "ptxrt/ptx/lexer.hpp"

namespace ptxrt::ptx {

/// Whether a constant expression starts at the lexer's next token.
bool starts_constant(const Lexer& lexer);

/// Reads an expression, and returns its value as a literal. Nothing if its syntax or its types are
/// wrong, or if it divides an integer by zero.
std::optional<Operand> parse_constant(Lexer& lexer);

}  // namespace ptxrt::ptx
