#include "compile/include_lines.hpp"

#include <algorithm>

#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

using support::consume;
using support::trim;

constexpr std::string_view line_blanks = " \t\f\v";

/// Joins each line that ends in a backslash to the next, as the preprocessor does first.
std::string spliced(std::string_view text) {
  std::string joined;
  for (auto at = text.find('\\'); at != text.npos; at = text.find('\\')) {
    joined += text.substr(0, at);
    text.remove_prefix(at + 1);
    if (!consume(text, "\n") && !consume(text, "\r\n")) joined += '\\';
  }
  return joined += text;
}

std::string_view without_leading_comments(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(line_blanks), text.size()));
    if (!consume(text, "/*")) return text;
    text.remove_prefix(std::min(text.find("*/"), text.size()));
    consume(text, "*/");
  }
}

std::string_view without_trailing_blanks(std::string_view text) {
  return text.substr(0, text.find_last_not_of(line_blanks) + 1);
}

/// Whether the word that follows `before` is the name of a directive.
bool ends_in_directive_mark(std::string_view before) {
  before = without_trailing_blanks(before);
  while (before.ends_with("*/")) {
    const auto opening = before.rfind("/*");
    if (opening == before.npos) return false;
    before = without_trailing_blanks(before.substr(0, opening));
  }
  if (!before.ends_with('#') && !before.ends_with("%:")) return false;
  before.remove_suffix(before.ends_with('#') ? 1 : 2);
  before = without_trailing_blanks(before);
  return before.empty() || before.ends_with('\n') || before.ends_with("*/") ||
         before == "\xEF\xBB\xBF";
}

IncludeDirective directive_at(std::string_view text) {
  text = without_leading_comments(text);
  if (!text.starts_with('"') && !text.starts_with('<')) return {};
  return {std::string(text.substr(1, text.find_first_of("\">\n", 1) - 1)), text.starts_with('"')};
}

/// The values of an option, given as "-I dir", "-Idir" or "--include-path=dir".
std::vector<std::string_view> option_values(const std::vector<std::string>& flags,
                                            std::string_view short_name,
                                            std::string_view long_name) {
  std::vector<std::string_view> values;
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    std::string_view rest = trim(*flag);
    if (!consume(rest, short_name) && !consume(rest, long_name)) continue;
    consume(rest, "=");
    if (rest.empty() && flag + 1 != flags.end()) rest = flag[1];
    values.push_back(trim(rest));
  }
  return values;
}

void add_file_names(std::string_view text, std::vector<std::string>& names) {
  while (!text.empty()) {
    const auto word = text.substr(0, text.find_first_of(" \t\r\"<>(),="));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    const auto dot = word.rfind('.');
    if (dot != word.npos && support::is_identifier(word.substr(dot + 1))) names.emplace_back(word);
  }
}

}  // namespace

std::vector<IncludeDirective> include_directives(std::string_view text) {
  const std::string joined = spliced(text);
  text = joined;
  std::vector<IncludeDirective> directives;
  // Libraries wrap __has_include in macros such as LIB_HAS_INCLUDE.
  for (const std::string_view word : {"has_include", "HAS_INCLUDE"}) {
    for (auto at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
      std::string_view after = text.substr(at + word.size());
      consume(after, "_next");
      after = without_leading_comments(after);
      if (consume(after, "(")) directives.emplace_back(directive_at(after)).is_has_include = true;
    }
  }
  constexpr std::string_view word = "include";
  for (auto at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    if (!ends_in_directive_mark(text.substr(0, at))) continue;
    std::string_view after = text.substr(at + word.size());
    const bool is_include_next = consume(after, "_next");
    directives.emplace_back(directive_at(after)).is_include_next = is_include_next;
  }
  return directives;
}

std::vector<IncludeDirective> pre_includes(const std::vector<std::string>& flags) {
  std::vector<IncludeDirective> directives;
  for (const auto name : option_values(flags, "-include", "--pre-include"))
    directives.push_back({.name = std::string(name), .quoted = true});
  return directives;
}

std::vector<std::filesystem::path> search_path(const std::vector<std::string>& flags) {
  const auto folders = option_values(flags, "-I", "--include-path");
  return {folders.begin(), folders.end()};
}

std::vector<std::string> file_names_in_macros(std::string_view text) {
  const std::string joined = spliced(text);
  std::vector<std::string> names;
  for (std::string_view rest = joined; !rest.empty();) {
    const auto line = trim(support::take_until(rest, '\n'));
    if (line.starts_with('#')) add_file_names(line, names);
  }
  return names;
}

std::vector<std::string> file_names_in_macros(const std::vector<std::string>& flags) {
  std::vector<std::string> names;
  for (const auto definition : option_values(flags, "-D", "--define-macro"))
    add_file_names(definition, names);
  return names;
}

}  // namespace ptxrt::detail
