#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptxrt {

/// What a kernel parameter is known to hold, from its PTX type, its use and its mangled name.
enum class ParameterKind {
  unknown,  ///< Only the size is known: a struct, a `.bN` type, a foreign cubin.
  integer,  ///< Signed or not, PTX does not say. With 8 bytes, perhaps a pointer.
  signed_integer,
  unsigned_integer,
  floating,
  pointer,
};

/// The enumerator's name.
std::string_view to_string(ParameterKind kind);

struct Parameter {
  std::string name{};
  std::string type{};  ///< As PTX has it: "u64", "f32", "b8[16]".
  std::size_t size = 0;
  std::size_t alignment = 1;
  ParameterKind kind = ParameterKind::unknown;
  std::string cxx_type{};  ///< "float const*", where the mangled name or the source tells it.

  bool operator==(const Parameter&) const = default;
};

struct Signature {
  std::string name{};       ///< The symbol.
  std::string demangled{};  ///< The same, if it is not mangled.
  std::vector<Parameter> parameters{};
  bool known = true;  ///< False if nothing told the parameters; launches then go unchecked.
  std::optional<std::array<unsigned, 3>> required_block{};  ///< From `.reqntid`.
  std::optional<std::size_t> max_threads{};                 ///< From `.maxntid`.

  bool operator==(const Signature&) const = default;
};

/// "saxpy(u32, f32, u64, u64)".
std::string to_string(const Signature& signature);

/// A signature from a symbol and its parameters, with all that a mangled symbol adds to them.
Signature make_signature(std::string symbol, std::vector<Parameter> parameters);

/// Adds what a C++ declaration, such as "k(int, float*)", tells of the parameters, if it has as
/// many.
void apply_cxx_types(Signature& signature, std::string_view declaration);

/// A signature from a symbol and the sizes of its parameters.
Signature make_signature(std::string symbol, const std::vector<std::size_t>& sizes);

/// The signature of a kernel of which only the symbol is known.
Signature unknown_signature(std::string symbol);

}  // namespace ptxrt
