// Declarations of variables, registers and parameters, which share one grammar.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "ptxrt/ptx/lexer.hpp"

namespace ptxrt::ptx {

/// A PTX state space.
enum class Space { generic, reg, param, global, constant, shared, local, texture };

/// Parses a state space, such as ".shared" or ".shared::cta".
std::optional<Space> parse_space(std::string_view dotted);

/// The state space's name in PTX, without the dot: "shared", "const".
std::string_view to_string(Space space);

enum class Linkage { internal, visible, weak, external };

struct Type {
  enum class Kind { bits, unsigned_integer, signed_integer, floating, predicate, opaque };

  std::string_view name{};  ///< "f32"
  Kind kind = Kind::bits;
  std::size_t size = 0;  ///< In bytes.

  bool operator==(const Type&) const = default;
};

/// Parses a PTX type, such as ".f32".
std::optional<Type> parse_type(std::string_view dotted);

/// A declared variable, register or parameter. Its string views point into the parsed text.
struct Variable {
  std::string_view name{};
  std::size_t line = 0;
  Space space = Space::generic;
  Linkage linkage = Linkage::internal;
  Type type{};
  std::size_t vector_width = 1;
  std::optional<std::size_t> elements{};  ///< An array's length over all dimensions; 0 for `[]`.
  std::size_t alignment = 1;              ///< In bytes.
  bool pointer = false;            ///< Declared `.ptr`, or seen to be used as a global address.
  std::size_t numbered = 0;        ///< 5 for `%r<5>`, which declares %r0 to %r4.
  std::string_view initializer{};  ///< The text after `=`.
  bool managed = false;            ///< Declared `.attribute(.managed)`, as `__managed__` is.

  [[nodiscard]] std::size_t size() const { return type.size * vector_width * elements.value_or(1); }
};

/// Parses a declaration from its state space up to, but not including, the `;`, `)` or `,` that
/// ends it, and appends its variables. A comma ends the declaration only in a parameter list.
/// Returns false, with the lexer left inside the declaration, if the syntax is not recognised.
bool parse_declaration(Lexer& lexer, std::vector<Variable>& variables, bool in_parameter_list);

}  // namespace ptxrt::ptx
