// C++ names: from symbols to what people write, and back.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ptxrt {

/// The longest text that demangle() gives for a mangled symbol.
inline constexpr std::size_t max_demangled_bytes = std::size_t{64} * 1024;

/// "void ns::k<16>(float*)" for a mangled symbol. Any other symbol stays as it is, and so does one
/// whose text would be longer than max_demangled_bytes.
std::string demangle(const std::string& symbol);

/// "ns::k<16>" from "void ns::k<16>(float*)".
std::string_view qualified_name(std::string_view demangled);

/// "k" from "void ns::k<16>(float*)".
std::string_view plain_name(std::string_view demangled);

/// {"float*"} from "void ns::k<16>(float*)".
std::vector<std::string_view> parameter_types(std::string_view demangled);

/// The one of `symbols` that `name` means: the symbol itself, or its demangled, qualified or plain
/// name, in that order of preference and with spaces ignored. Otherwise throws a NameError that
/// lists the matches or the nearest names, in the words "`owner` has no `noun` named ...".
const std::string& resolve_name(std::string_view name, std::span<const std::string> symbols,
                                std::string_view owner, std::string_view noun);

}  // namespace ptxrt
