#include "ptxrt/diagnostic.hpp"

#include <algorithm>
#include <ostream>

#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;
using support::printable;

constexpr std::string_view bold = "1";
constexpr std::string_view green = "1;32";
constexpr std::string_view cyan = "1;36";

std::string_view colour_of(Severity severity) {
  if (severity == Severity::note) return cyan;
  return severity == Severity::error ? "1;31" : "1;35";
}

std::string location(const Diagnostic& diagnostic) {
  std::string where = printable(diagnostic.file);
  if (diagnostic.line != 0) where += format(":{}", diagnostic.line);
  if (diagnostic.column != 0) where += format(":{}", diagnostic.column);
  return where;
}

}  // namespace

std::string_view to_string(Severity severity) {
  if (severity == Severity::note) return "note";
  return severity == Severity::error ? "error" : "warning";
}

bool has_errors(std::span<const Diagnostic> diagnostics) {
  return std::ranges::any_of(diagnostics,
                             [](const Diagnostic& d) { return d.severity == Severity::error; });
}

std::string to_string(const Diagnostic& diagnostic, bool colour) {
  const auto paint = [colour](std::string_view style, std::string_view text) {
    return colour ? format("\x1B[{}m{}\x1B[0m", style, text) : std::string(text);
  };
  std::string text;
  if (!diagnostic.file.empty()) text = paint(bold, location(diagnostic) + ":") + " ";
  text += paint(colour_of(diagnostic.severity), format("{}:", to_string(diagnostic.severity)));
  text += " " + printable(diagnostic.message);
  if (diagnostic.count > 1) text += format(" ({} times)", diagnostic.count);

  if (!diagnostic.excerpt.empty()) {
    text += format("\n{:>6} | {}", diagnostic.line, printable(diagnostic.excerpt));
    if (diagnostic.column != 0 && diagnostic.column <= diagnostic.excerpt.size() + 1) {
      text +=
          format("\n{:>6} | {}{}", "", std::string(diagnostic.column - 1, ' '), paint(green, "^"));
    }
  }
  if (diagnostic.origin) {
    text += format("\n  {} {}:{}", paint(cyan, "from:"), printable(diagnostic.origin->file),
                   diagnostic.origin->line);
  }
  if (!diagnostic.hint.empty()) {
    text += format("\n  {} {}", paint(cyan, "hint:"), printable(diagnostic.hint));
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const Diagnostic& diagnostic) {
  return out << to_string(diagnostic);
}

}  // namespace ptxrt
