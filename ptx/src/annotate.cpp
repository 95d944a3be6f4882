#include <map>

#include "ptxrt/ptx/outline.hpp"
#include "support/strings.hpp"

namespace ptxrt::ptx {
namespace {

constexpr std::size_t max_excerpt_bytes = 200;

/// What `.loc FILE LINE COLUMN` says. Line 0 marks code that the compiler made up.
std::optional<Origin> read_location(std::string_view arguments, const Outline& outline) {
  Lexer lexer(arguments);
  const auto file = outline.files.find(lexer.accept_integer().value_or(0));
  const std::size_t line = lexer.accept_integer().value_or(0);
  if (file == outline.files.end() || line == 0) return std::nullopt;
  return Origin{std::string(file->second), line};
}

}  // namespace

void annotate(std::vector<Diagnostic>& diagnostics, const std::string& file, std::string_view text,
              const Outline& outline) {
  std::multimap<std::size_t, Diagnostic*> by_line;
  for (auto& diagnostic : diagnostics) {
    if (diagnostic.file == file && diagnostic.line != 0) {
      by_line.emplace(diagnostic.line, &diagnostic);
    }
  }

  auto next = by_line.begin();
  auto routine = outline.routines.begin();
  std::string_view location;
  for (std::size_t number = 1; next != by_line.end() && !text.empty(); ++number) {
    const auto line = support::take_until(text, '\n');
    for (; routine != outline.routines.end() && routine->line <= number; ++routine) location = {};
    if (auto rest = support::trim(line);
        support::consume(rest, ".loc ") || support::consume(rest, ".loc\t")) {
      location = rest;
    }
    for (; next != by_line.end() && next->first == number; ++next) {
      next->second->excerpt = line.substr(0, max_excerpt_bytes);
      next->second->origin = read_location(location, outline);
    }
  }
}

}  // namespace ptxrt::ptx
