// Declarations of variables, registers and parameters, which share one grammar.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "ptxrt/ptx/lexer.hpp"

namespace ptxrt::ptx {

enum class Space { generic, reg, param, global, constant, shared, local, texture };

/// The space that ".shared" or ".shared::cta" names.
std::optional<Space> parse_space(std::string_view dotted);

/// "shared", "const".
std::string_view to_string(Space space);

enum class Linkage { internal, visible, weak, external };

struct Type {
  enum class Kind { bits, unsigned_integer, signed_integer, floating, predicate, opaque };

  std::string_view name{};  ///< "f32"
  Kind kind = Kind::bits;
  std::size_t size = 0;

  bool operator==(const Type&) const = default;
};

/// The type that ".f32" names.
std::optional<Type> parse_type(std::string_view dotted);

/// Its views point into the text that was parsed.
struct Variable {
  std::string_view name{};
  std::size_t line = 0;
  Space space = Space::generic;
  Linkage linkage = Linkage::internal;
  Type type{};
  std::size_t vector_width = 1;
  std::optional<std::size_t> elements{};  ///< For an array, over all dimensions; 0 for `[]`.
  std::size_t alignment = 1;
  bool pointer = false;            ///< Declared `.ptr`, or seen to be used as a global address.
  std::size_t numbered = 0;        ///< 5 for `%r<5>`, which declares %r0 to %r4.
  std::string_view initializer{};  ///< What follows `=`.

  [[nodiscard]] std::size_t size() const { return type.size * vector_width * elements.value_or(1); }
};

/// Reads a declaration from its state space up to, but not including, the `;`, `)` or `,` that ends
/// it, and appends what it declares. In a parameter list a comma ends it; elsewhere a comma brings
/// another name. Returns false, with the lexer somewhere inside, for what it cannot read.
bool parse_declaration(Lexer& lexer, std::vector<Variable>& variables, bool in_parameter_list);

}  // namespace ptxrt::ptx
