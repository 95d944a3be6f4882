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
  unknown,  ///< Only the size is known: a struct, a `.bN` type, a cubin from another tool.
  integer,  ///< An integer of unknown signedness. One of 8 bytes may be a pointer.
  signed_integer,
  unsigned_integer,
  floating,
  pointer,
};

/// The enumerator's name.
std::string_view to_string(ParameterKind kind);

/// A kernel parameter.
struct Parameter {
  std::string name{};
  std::string type{};         ///< The PTX type: "u64", "f32", "b8[16]".
  std::size_t size = 0;       ///< In bytes.
  std::size_t alignment = 1;  ///< In bytes.
  ParameterKind kind = ParameterKind::unknown;
  std::string cxx_type{};  ///< Such as "float const*"; empty without a mangled name or the source.

  bool operator==(const Parameter&) const = default;
};

/// A kernel's name, parameters and launch bounds.
struct Signature {
  std::string name{};       ///< The kernel's symbol.
  std::string demangled{};  ///< The demangled symbol; equal to `name` for an `extern "C"` kernel.
  std::vector<Parameter> parameters{};
  bool known = true;  ///< False if the parameters are unknown; a launch then checks no argument.
  std::optional<std::array<unsigned, 3>> required_block{};  ///< The block size from `.reqntid`.
  std::optional<std::size_t> max_threads{};                 ///< Threads per block, from `.maxntid`.

  bool operator==(const Signature&) const = default;
};

/// The kernel's name and PTX parameter types, such as "saxpy(u32, f32, u64, u64)".
std::string to_string(const Signature& signature);

/// Makes a signature. If the symbol is mangled, its C++ types refine the parameters.
Signature make_signature(std::string symbol, std::vector<Parameter> parameters);

/// Refines the parameters with the types in a C++ declaration, such as "k(int, float*)". Does
/// nothing if the declaration has another number of parameters.
void apply_cxx_types(Signature& signature, std::string_view declaration);

/// Makes a signature from the parameters' sizes in bytes, as a cubin records them.
Signature make_signature(std::string symbol, const std::vector<std::size_t>& sizes);

/// The signature of a kernel of which only the symbol is known.
Signature unknown_signature(std::string symbol);

}  // namespace ptxrt
