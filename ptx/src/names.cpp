#include "ptxrt/names.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "demangle.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

constexpr std::size_t names_listed = 5;

/// `text` without the bracketed group that ends it, if one does.
std::string_view without_last_group(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    if (text[at] == close) ++depth;
    if (text[at] == open && --depth == 0) return text.substr(0, at);
  }
  return text;
}

std::string_view without_return_type(std::string_view demangled) {
  support::consume(demangled, "void ");
  return demangled;
}

std::string_view template_name(std::string_view demangled) {
  return without_last_group(qualified_name(demangled), '<', '>');
}

/// "k<16>" from "void ns::k<16>(float*)".
std::string_view unqualified_name(std::string_view demangled) {
  const auto scope = template_name(demangled).rfind("::");
  return qualified_name(demangled).substr(scope == std::string_view::npos ? 0 : scope + 2);
}

/// Without spaces, and without the suffixes that the demangler puts on numbers: k<16u> is k<16>.
std::string normalised(std::string_view name) {
  std::string result;
  bool in_word = false;
  bool in_number = false;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (in_number && support::contains("uUlL", {&c, 1})) continue;
    in_number = std::isdigit(byte) != 0 && (in_number || !in_word);
    in_word = std::isalnum(byte) != 0 || c == '_' || c == '$';
    if (c != ' ') result += c;
  }
  return result;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::vector<std::string> nearest(std::string_view name, const std::vector<std::string>& demangled) {
  const std::string wanted = support::lower_case(plain_name(name));
  std::vector<std::pair<std::size_t, std::string>> ranked;
  for (const auto& candidate : demangled) {
    const std::string plain = support::lower_case(plain_name(candidate));
    // Code generators decorate names, so one that contains the wanted name is one edit away.
    const std::size_t distance = edit_distance(wanted, plain);
    ranked.emplace_back(support::contains(plain, wanted) && distance > 1 ? 1 : distance, candidate);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> names;
  for (auto& entry : ranked) {
    if (names.size() < names_listed) names.push_back(std::move(entry.second));
  }
  return names;
}

}  // namespace

std::string_view qualified_name(std::string_view demangled) {
  return without_last_group(without_return_type(demangled), '(', ')');
}

std::string_view plain_name(std::string_view demangled) {
  return without_last_group(unqualified_name(demangled), '<', '>');
}

std::vector<std::string_view> parameter_types(std::string_view demangled) {
  const auto list = demangled.substr(without_last_group(demangled, '(', ')').size());
  std::vector<std::string_view> types;
  std::size_t start = 1;
  int depth = 0;
  for (std::size_t at = 0; at < list.size(); ++at) {
    const char c = list[at];
    if (c == '(' || c == '<' || c == '[' || c == '{') ++depth;
    if (c == ')' || c == '>' || c == ']' || c == '}') --depth;
    if ((c == ',' && depth == 1) || (at + 1 == list.size() && at > start)) {
      types.push_back(support::trim(list.substr(start, at - start)));
      start = at + 1;
    }
  }
  return types;
}

bool name_matches(const std::string& symbol, const std::string& pattern) {
  const std::string demangled = demangle_name_only(symbol);
  if (pattern.find_first_of("*?[") == std::string::npos) {
    return symbol == pattern ||
           support::contains(normalised(qualified_name(demangled)), normalised(pattern));
  }
  const auto matches = [&](std::string_view name) {
    return fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0;
  };
  return matches(symbol) || matches(qualified_name(demangled)) || matches(plain_name(demangled));
}

const std::string& resolve_name(std::string_view name, std::span<const std::string> symbols,
                                std::string_view owner, std::string_view noun) {
  if (const auto exact = std::ranges::find(symbols, name); exact != symbols.end()) return *exact;

  std::vector<std::string> demangled(symbols.size());
  std::ranges::transform(symbols, demangled.begin(), demangle);
  std::vector<std::string> shortened = demangled;
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    if (demangled[i] == symbols[i]) shortened[i] = demangle_name_only(symbols[i]);
  }
  const std::string wanted = normalised(without_return_type(name));
  for (const auto form :
       {without_return_type, qualified_name, unqualified_name, template_name, plain_name}) {
    std::vector<std::string> matches;
    std::size_t found = 0;
    const auto& texts = form == template_name || form == plain_name ? shortened : demangled;
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      if (normalised(form(texts[i])) != wanted) continue;
      matches.push_back(demangled[i]);
      found = i;
    }
    if (matches.size() == 1) return symbols[found];
    if (matches.empty()) continue;
    const auto message =
        format("{} has {} named '{}'; ask for one of:\n  {}", owner,
               support::count_of(matches.size(), noun), name, support::join(matches, "\n  "));
    throw NameError(message, std::move(matches));
  }

  auto candidates = nearest(name, demangled);
  std::string message = format("{} has no {} named '{}'", owner, noun, name);
  if (candidates.empty()) {
    message += ", nor any other";
  } else {
    message += format("; {}:\n  {}", symbols.size() > names_listed ? "the nearest are" : "it has",
                      support::join(candidates, "\n  "));
  }
  throw NameError(message, std::move(candidates));
}

}  // namespace ptxrt
