#include "ptxrt/error.hpp"

#include <array>

#include "support/format.hpp"

namespace ptxrt {
namespace {

using support::format;

std::string with_diagnostics(std::string text, const std::vector<Diagnostic>& diagnostics) {
  for (const auto& diagnostic : diagnostics) text += "\n" + to_string(diagnostic);
  return text;
}

std::string located(std::string file, std::size_t line, std::size_t column,
                    std::string_view problem) {
  if (line != 0) file += format(":{}", line);
  if (column != 0) file += format(":{}", column);
  return format("{}: {}", file, problem);
}

}  // namespace

std::string_view to_string(ErrorKind kind) {
  constexpr std::array<std::string_view, 12> names{
      "usage", "input",         "not_found", "launch",      "compile",     "load",
      "fault", "out_of_memory", "no_device", "no_compiler", "unsupported", "driver"};
  static_assert(names.size() == static_cast<std::size_t>(ErrorKind::driver) + 1);
  return names.at(static_cast<std::size_t>(kind));
}

Error::Error(ErrorKind kind, std::string summary, std::vector<Diagnostic> diagnostics)
    : std::runtime_error(with_diagnostics(summary, diagnostics)),
      kind_(kind),
      summary_(std::move(summary)),
      diagnostics_(std::move(diagnostics)) {}

InputError::InputError(std::string file, std::size_t line, std::string_view problem,
                       std::size_t column)
    : Error(ErrorKind::input, located(file, line, column, problem)),
      file_(std::move(file)),
      problem_(problem),
      line_(line),
      column_(column) {}

}  // namespace ptxrt
