#include "ptxrt/signature.hpp"

#include <algorithm>

#include "ptxrt/names.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace {

struct Builtin {
  std::string_view name;
  ParameterKind kind;
  std::size_t size;
};

using enum ParameterKind;
constexpr std::array<Builtin, 14> builtins{{
    {"bool", unsigned_integer, 1},
    {"char", integer, 1},
    {"signed char", signed_integer, 1},
    {"unsigned char", unsigned_integer, 1},
    {"short", signed_integer, 2},
    {"unsigned short", unsigned_integer, 2},
    {"int", signed_integer, 4},
    {"unsigned int", unsigned_integer, 4},
    {"long", signed_integer, 8},
    {"unsigned long", unsigned_integer, 8},
    {"long long", signed_integer, 8},
    {"unsigned long long", unsigned_integer, 8},
    {"float", floating, 4},
    {"double", floating, 8},
}};

void apply_cxx_type(Parameter& parameter, std::string_view type) {
  parameter.cxx_type = type;
  const auto* builtin = std::ranges::find(builtins, type, &Builtin::name);
  if (builtin != builtins.end() && builtin->size == parameter.size) parameter.kind = builtin->kind;
  if (parameter.size == 8 && (type.ends_with('*') || type.ends_with('&'))) parameter.kind = pointer;
}

}  // namespace

std::string_view to_string(ParameterKind kind) {
  constexpr std::array<std::string_view, 6> names{"unknown",          "integer",  "signed_integer",
                                                  "unsigned_integer", "floating", "pointer"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string to_string(const Signature& signature) {
  const auto types =
      support::join(signature.parameters, ", ", [](const Parameter& p) { return p.type; });
  return support::format("{}({})", qualified_name(signature.demangled),
                         signature.known ? types : "?");
}

void apply_cxx_types(Signature& signature, std::string_view declaration) {
  // The counts differ where a compiler dropped an empty struct parameter, or split a struct up.
  const auto types = parameter_types(declaration);
  if (types.size() != signature.parameters.size()) return;
  for (std::size_t i = 0; i < types.size(); ++i) apply_cxx_type(signature.parameters[i], types[i]);
}

Signature make_signature(std::string symbol, std::vector<Parameter> parameters) {
  Signature signature{.name = std::move(symbol), .parameters = std::move(parameters)};
  signature.demangled = demangle(signature.name);
  apply_cxx_types(signature, signature.demangled);
  return signature;
}

Signature make_signature(std::string symbol, const std::vector<std::size_t>& sizes) {
  std::vector<Parameter> parameters;
  parameters.reserve(sizes.size());
  for (const std::size_t size : sizes) {
    const bool scalar = size == 1 || size == 2 || size == 4 || size == 8;
    parameters.push_back(
        {.name = support::format("param_{}", parameters.size()),
         .type = scalar ? support::format("b{}", 8 * size) : support::format("b8[{}]", size),
         .size = size});
  }
  return make_signature(std::move(symbol), std::move(parameters));
}

Signature unknown_signature(std::string symbol) {
  Signature signature = make_signature(std::move(symbol), std::vector<Parameter>{});
  signature.known = false;
  return signature;
}

}  // namespace ptxrt
