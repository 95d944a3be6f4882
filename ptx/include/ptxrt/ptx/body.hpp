// The parser of a kernel's or function's body. It checks syntax only, and gives no meaning to an
// opcode.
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
    /// A register, a variable or a label, at offset `value`: %r1, %tid.x, table+8. For an element
    /// of
    /// an array, as in table[i + 1], the one part is the index.
    name,
    integer,  ///< An integer literal or constant expression, in `value`.
    f32,      ///< A float literal, whose bits are in `value`.
    f64,      ///< A double literal, whose bits are in `value`.
    address,  ///< [name + value]; `name` may be empty. Operands after a comma are in `parts`.
    vector,   ///< {parts}
    /// (parts). In an initializer also name(parts), as in generic(x), and value(parts), a byte
    /// mask.
    list,
    pair,  ///< parts[0] | parts[1]
  };

  Kind kind = Kind::name;
  std::string_view name{};
  std::string_view component{};  ///< A vector's component, such as ".x".
  std::uint64_t value = 0;
  bool negated = false;  ///< For !%p, and for the -%r of vmad.
  std::vector<Operand> parts{};
};

struct Instruction {
  std::size_t line = 0;
  std::optional<Operand> guard{};             ///< The predicate of `@%p`.
  std::string_view opcode{};                  ///< "ld"
  std::vector<std::string_view> modifiers{};  ///< {".global", ".f32"}
  std::vector<Operand> operands{};

  /// The opcode with its modifiers, such as "ld.global.f32".
  [[nodiscard]] std::string spelling() const;
};

struct Label {
  std::string_view name{};
  std::vector<Operand> targets{};  ///< The labels that a `.branchtargets` directive lists.
};

/// A `.loc` directive: the source line of the instructions that follow it.
struct Location {
  std::size_t file = 0;  ///< A key of Outline::files.
  std::size_t line = 0;
  bool inlined = false;
};

enum class Brace { open, close };

using Statement = std::variant<Instruction, Variable, Label, Location, Brace>;

/// Parses a routine's body. A syntax error throws an InputError with `file` and the line.
std::vector<Statement> parse_body(const Routine& routine, const std::string& file);

/// Parses a variable's initializer; nested braces become vector operands. A syntax error throws an
/// InputError with `file` and the line.
Operand parse_initializer(const Variable& variable, const std::string& file);

/// Whether any version of PTX up to 9.0 has an instruction of this name.
bool is_opcode(std::string_view name);

}  // namespace ptxrt::ptx
