#include "ptxrt/ptx/declaration.hpp"

#include <algorithm>
#include <array>

#include "support/strings.hpp"

namespace ptxrt::ptx {
namespace {

constexpr std::array<std::string_view, 8> space_names{"generic", "reg",    "param", "global",
                                                      "const",   "shared", "local", "tex"};

using enum Type::Kind;
constexpr std::array<Type, 24> types{{
    {"b32", bits, 4},
    {"b64", bits, 8},
    {"b16", bits, 2},
    {"b8", bits, 1},
    {"b128", bits, 16},
    {"u32", unsigned_integer, 4},
    {"u64", unsigned_integer, 8},
    {"u16", unsigned_integer, 2},
    {"u8", unsigned_integer, 1},
    {"s32", signed_integer, 4},
    {"s64", signed_integer, 8},
    {"s16", signed_integer, 2},
    {"s8", signed_integer, 1},
    {"f32", floating, 4},
    {"f64", floating, 8},
    {"f16", floating, 2},
    {"bf16", floating, 2},
    {"f16x2", floating, 4},
    {"bf16x2", floating, 4},
    {"tf32", floating, 4},
    {"pred", predicate, 1},
    {"texref", opaque, 8},
    {"samplerref", opaque, 8},
    {"surfref", opaque, 8},
}};

/// Far above any real array, and low enough that no size overflows.
constexpr std::size_t max_elements = std::size_t{1} << 48U;

/// Reads the parentheses of `.attribute(.managed)` or `.attribute(.unified(1, 2))`.
void parse_attribute(Lexer& lexer, Variable& variable) {
  while (lexer.peek().kind != TokenKind::end && !lexer.peek().is(')')) {
    if (lexer.next().text == ".managed") variable.managed = true;
  }
  while (lexer.peek().is(')')) lexer.next();
}

/// Reads the state space, alignment and type, which come before a variable's name.
bool parse_qualifiers(Lexer& lexer, Variable& variable) {
  std::size_t alignment = 0;
  while (lexer.peek().kind == TokenKind::dotted) {
    const auto text = lexer.next().text;
    if (const auto type = parse_type(text)) {
      variable.type = *type;
    } else if (const auto space = parse_space(text)) {
      // After `.ptr`, a space and an alignment describe what is pointed to.
      if (!variable.pointer) variable.space = *space;
    } else if (text == ".align") {
      const auto bytes = lexer.accept_integer();
      if (!bytes || *bytes > max_elements) return false;
      if (!variable.pointer) alignment = *bytes;
    } else if (text == ".ptr") {
      variable.pointer = true;
    } else if (text == ".v2" || text == ".v4" || text == ".v8") {
      variable.vector_width = static_cast<std::size_t>(text[2] - '0');
    } else if (text == ".attribute") {
      parse_attribute(lexer, variable);
    } else {
      return false;
    }
  }
  variable.alignment = alignment != 0 ? alignment : variable.type.size * variable.vector_width;
  return variable.type.size != 0;
}

bool parse_dimensions(Lexer& lexer, Variable& variable) {
  while (lexer.accept('[')) {
    const std::size_t extent = lexer.accept_integer().value_or(0);
    const std::size_t before = variable.elements.value_or(1);
    if (!lexer.accept(']') || (extent != 0 && before > max_elements / extent)) return false;
    variable.elements = before * extent;
  }
  return true;
}

void parse_initializer(Lexer& lexer, Variable& variable) {
  const char* start = lexer.peek().text.data();
  std::size_t values = 1;
  for (int depth = 0; lexer.peek().kind != TokenKind::end; lexer.next()) {
    const Token& token = lexer.peek();
    if (token.is(';') || (token.is(',') && depth == 0)) break;
    if (token.is('{') || token.is('(')) ++depth;
    if (token.is('}') || token.is(')')) --depth;
    if (token.is(',')) ++values;
  }
  variable.initializer = support::trim({start, lexer.peek().text.data()});
  if (variable.elements == 0) variable.elements = values / variable.vector_width;
}

bool parse_declarator(Lexer& lexer, Variable& variable) {
  if (lexer.peek().kind != TokenKind::word) return false;
  variable.line = lexer.peek().line;
  variable.name = lexer.next().text;
  if (lexer.accept('<')) {
    const auto count = lexer.accept_integer();
    if (!count || !lexer.accept('>')) return false;
    variable.numbered = *count;
  }
  if (!parse_dimensions(lexer, variable)) return false;
  if (lexer.accept('=')) parse_initializer(lexer, variable);
  return true;
}

}  // namespace

std::optional<Space> parse_space(std::string_view dotted) {
  if (!support::consume(dotted, ".")) return std::nullopt;
  const auto* found = std::ranges::find(space_names, support::take_until(dotted, ':'));
  if (found == space_names.end()) return std::nullopt;
  return static_cast<Space>(found - space_names.begin());
}

std::string_view to_string(Space space) { return space_names.at(static_cast<std::size_t>(space)); }

std::optional<Type> parse_type(std::string_view dotted) {
  if (!support::consume(dotted, ".")) return std::nullopt;
  const auto* found = std::ranges::find(types, dotted, &Type::name);
  return found == types.end() ? std::nullopt : std::optional(*found);
}

bool parse_declaration(Lexer& lexer, std::vector<Variable>& variables, bool in_parameter_list) {
  Variable common;
  if (!parse_qualifiers(lexer, common)) return false;
  do {
    Variable variable = common;
    if (!parse_declarator(lexer, variable)) return false;
    variables.push_back(variable);
  } while (!in_parameter_list && lexer.accept(','));
  return true;
}

}  // namespace ptxrt::ptx
