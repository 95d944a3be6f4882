// Demangling with a bound on the time and the length.
//
// A mangled name refers back to its earlier parts, by substitutions (S1_) and template parameters
// (T_). Each such reference can double the demangled text, and the C++ library's demangler cannot
// be stopped halfway. So it is first given the symbol with all but the first few references
// replaced by short stand-ins, and more are put back only while the text stays short.
#include "demangle.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ptxrt/names.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

/// The length that no single call of the demangler is expected to pass.
constexpr std::size_t max_attempt_bytes = 16 * max_demangled_bytes;

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view base_36_digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

struct BackReference {
  std::size_t offset;
  std::size_t size;
};

std::optional<std::string> library_demangle(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

/// The length of the back-reference that `text` starts with, or 0. S_ does not count: it stands for
/// the first part, which holds no other.
std::size_t reference_size(std::string_view text) {
  const bool substitution = text.starts_with('S');
  if (!substitution && !text.starts_with('T')) return 0;
  text = text.substr(0, 5);
  const auto end = text.find_first_not_of(substitution ? base_36_digits : decimal_digits, 1);
  return end != text.npos && text[end] == '_' && (end > 1 || !substitution) ? end + 1 : 0;
}

/// The length of the identifier or number that `text` starts with, or else 1.
std::size_t word_size(std::string_view text) {
  if (text.starts_with("Lf") || text.starts_with("Ld")) return text.find('E');
  const auto digits = text.find_first_not_of(decimal_digits);
  if (digits == 0) return 1;
  // Before E a number is a literal, and before _ an index or an extent; any other is a length.
  if (digits == text.npos || text[digits] == 'E' || text[digits] == '_') return digits;
  return digits + support::parse_number<unsigned>(text.substr(0, digits)).value_or(0);
}

std::vector<BackReference> back_references(std::string_view symbol) {
  std::vector<BackReference> references;
  for (std::size_t at = 0; at < symbol.size();) {
    const std::string_view rest = symbol.substr(at);
    const std::size_t size = reference_size(rest);
    if (size != 0) references.push_back({at, size});
    at += size != 0 ? size : std::min(word_size(rest), rest.size());
  }
  return references;
}

/// Turns S12_ into S00_, and T0_ into the name 2xx. The stand-ins keep the lengths, and the
/// numbering of later substitutions.
std::string with_stand_ins(std::string symbol, std::span<const BackReference> references) {
  for (const auto [offset, size] : references) {
    if (symbol[offset] == 'S') {
      symbol.replace(offset + 1, size - 2, size - 2, '0');
    } else {
      symbol.replace(offset, size, std::to_string(size - 1) + std::string(size - 1, 'x'));
    }
  }
  return symbol;
}

/// Relocatable code makes a `static` name unique as "__nv_static_N_", N characters that identify
/// the file, "_" and the symbol. Returns that symbol, or nothing for a name of another form.
std::optional<std::string> static_symbol(std::string_view name) {
  if (!support::consume(name, "__nv_static_")) return std::nullopt;
  const auto size = support::parse_number<std::size_t>(support::take_until(name, '_'));
  if (!size || *size >= name.size() || name[*size] != '_') return std::nullopt;
  name.remove_prefix(*size + 1);
  if (name.empty() || name.starts_with("__nv_static_")) return std::nullopt;
  return std::string(name);
}

}  // namespace

std::string demangle(const std::string& symbol) {
  if (const auto inner = static_symbol(symbol)) return demangle(*inner);
  // The demangler would also take a plain name such as "f" for a type.
  if (!symbol.starts_with("_Z")) return symbol;
  const std::vector<BackReference> references = back_references(symbol);
  std::span replaced(references);
  for (std::size_t length = symbol.size(); length <= max_demangled_bytes;) {
    const auto doublings = static_cast<std::size_t>(std::bit_width(max_attempt_bytes / length)) - 1;
    replaced = replaced.subspan(std::min(doublings, replaced.size()));
    auto text = library_demangle(with_stand_ins(symbol, replaced));
    if (!text) break;
    length = std::max(text->size(), symbol.size());
    if (replaced.empty() && length <= max_demangled_bytes) return std::move(*text);
  }
  return symbol;
}

std::string demangle_name_only(const std::string& symbol) {
  std::string whole = demangle(symbol);
  if (whole != symbol || !symbol.starts_with("_Z")) return whole;
  return library_demangle(with_stand_ins(symbol, back_references(symbol))).value_or(symbol);
}

}  // namespace ptxrt
