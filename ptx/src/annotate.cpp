#include <map>

#include "diagnostics/line_info.hpp"
#include "support/strings.hpp"

namespace ptxrt::ptx {
namespace {

constexpr std::size_t max_excerpt_bytes = 200;

}  // namespace

std::optional<Origin> read_loc(std::string_view line, const Outline& outline) {
  line = support::trim(line);
  if (!support::consume(line, ".loc ") && !support::consume(line, ".loc\t")) return std::nullopt;
  Lexer lexer(line);
  const auto file = outline.files.find(lexer.accept_integer().value_or(0));
  if (file == outline.files.end()) return Origin{};
  return Origin{support::unescaped(file->second), lexer.accept_integer().value_or(0)};
}

std::optional<Origin> origin_of(const Routine& routine, const Outline& outline) {
  for (auto body = routine.body.value_or(""); !body.empty() && !outline.files.empty();) {
    auto origin = read_loc(support::take_until(body, '\n'), outline);
    if (origin && origin->line != 0) return origin;
  }
  return std::nullopt;
}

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
  Origin location;
  for (std::size_t number = 1; next != by_line.end() && !text.empty(); ++number) {
    const auto line = support::take_until(text, '\n');
    for (; routine != outline.routines.end() && routine->line <= number; ++routine) location = {};
    if (auto origin = read_loc(line, outline)) location = std::move(*origin);
    for (; next != by_line.end() && next->first == number; ++next) {
      next->second->excerpt = line.substr(0, max_excerpt_bytes);
      next->second->origin = location.line != 0 ? std::optional(location) : std::nullopt;
    }
  }
}

}  // namespace ptxrt::ptx
