// The statements of a routine. Only grammar: what an opcode means is for the reader to decide.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ptxrt/ptx/outline.hpp"

namespace ptxrt::ptx {

struct Operand {
  enum class Kind {
    name,     ///< A register, a variable or a label, plus `value`: %r1, %tid.x, table+8
    integer,  ///< `value`
    f32,      ///< `value` holds the bits
    f64,      ///< likewise
    address,  ///< [name + value]; `name` may be empty. Whatever follows a comma is in `parts`.
    vector,   ///< {parts}
    list,     ///< (parts); in an initializer also name(parts), as in generic(x), and value(parts),
              ///< which masks
    pair,     ///< parts[0] | parts[1]
  };

  Kind kind = Kind::name;
  std::string_view name{};
  std::string_view component{};  ///< ".x"
  std::uint64_t value = 0;
  bool negated = false;  ///< !%p
  std::vector<Operand> parts{};
};

struct Instruction {
  std::size_t line = 0;
  std::optional<Operand> guard{};
  std::string_view opcode{};                  ///< "ld"
  std::vector<std::string_view> modifiers{};  ///< {".global", ".f32"}
  std::vector<Operand> operands{};

  /// "ld.global.f32"
  [[nodiscard]] std::string spelling() const;
};

struct Label {
  std::string_view name{};
  std::vector<Operand> targets{};  ///< For a label on `.branchtargets`.
};

/// From `.loc`: where in the source the next instructions come from.
struct Location {
  std::size_t file = 0;  ///< A key of Outline::files.
  std::size_t line = 0;
  bool inlined = false;
};

enum class Brace { open, close };

using Statement = std::variant<Instruction, Variable, Label, Location, Brace>;

/// Throws an InputError that names `file` and the line for a syntax error.
std::vector<Statement> parse_body(const Routine& routine, const std::string& file);

/// A variable's initial values, with nested braces kept as vectors. Throws as parse_body does.
Operand parse_initializer(const Variable& variable, const std::string& file);

/// Whether any version of PTX up to 9.0 has an instruction of this name.
bool is_opcode(std::string_view name);

}  // namespace ptxrt::ptx
