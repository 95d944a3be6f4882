// Demangling of symbols, and look-up of a symbol by its C++ name.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ptxrt {

/// The longest text that demangle() gives for a mangled symbol.
inline constexpr std::size_t max_demangled_bytes = std::size_t{64} * 1024;

/// Demangles a symbol, to text such as "void ns::k<16>(float*)". Returns the symbol unchanged if it
/// is not mangled, or if the text would exceed max_demangled_bytes.
std::string demangle(const std::string& symbol);

/// The name with its namespaces and template arguments: "ns::k<16>" from "void ns::k<16>(float*)".
std::string_view qualified_name(std::string_view demangled);

/// The unqualified name: "k" from "void ns::k<16>(float*)".
std::string_view plain_name(std::string_view demangled);

/// The parameters' C++ types: {"float*"} from "void ns::k<16>(float*)".
std::vector<std::string_view> parameter_types(std::string_view demangled);

/// Whether a kernel's symbol matches a pattern. A pattern with the shell's wildcards (`*`, `?`,
/// `[a-z]`) must match the whole symbol, qualified name or plain name. Any other pattern must be
/// the symbol, or a part of the qualified name.
bool name_matches(const std::string& symbol, const std::string& pattern);

/// Finds the symbol that `name` refers to. `name` is compared with each symbol, then with each
/// demangled, qualified and plain name, ignoring spaces. Unless exactly one symbol matches, throws
/// a NameError worded "`owner` has no `noun` named ...", or one that lists the matches.
const std::string& resolve_name(std::string_view name, std::span<const std::string> symbols,
                                std::string_view owner, std::string_view noun);

}  // namespace ptxrt
