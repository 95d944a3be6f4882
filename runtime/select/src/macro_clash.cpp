#include "macro_clash.hpp"

#include <algorithm>

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

/// Whether a line of C++ has `name` right after a type, as in "int N" or "typename T".
bool declares(std::string_view line, std::string_view name) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::string_view previous;
  while (!(line = support::trim(line)).empty()) {
    const auto length =
        std::max<std::size_t>(1, std::ranges::find_if_not(line, in_word) - line.begin());
    const std::string_view word = line.substr(0, length);
    const bool follows_type =
        support::is_identifier(previous) &&
        !support::contains(
            " __shared__ case const constexpr define elif else extern if new return "
            "sizeof static typedef unroll void volatile ",
            support::format(" {} ", previous));
    if (word == name && follows_type) return true;
    previous = word;
    line.remove_prefix(length);
  }
  return false;
}

/// The line as it was written. nvcc's own excerpt has its macros expanded.
std::string line_of(const Diagnostic& said, const Source& source) {
  const auto header = source.headers.find(said.file);
  const std::string text = said.file == source.name         ? source.text
                           : header != source.headers.end() ? header->second
                           : support::is_file(said.file)    ? Source::read(said.file).text
                                                            : "";
  const auto lines = support::split(text, '\n');
  return said.line != 0 && said.line <= lines.size() ? std::string(lines[said.line - 1])
                                                     : said.excerpt;
}

}  // namespace

CompileError with_macro_clash_named(const CompileError& error, const Source& source,
                                    const Variant& macros) {
  CompileReport report = error.report();
  const auto first = std::ranges::find(report.diagnostics, Severity::error, &Diagnostic::severity);
  if (first == report.diagnostics.end()) return error;
  const std::string line = line_of(*first, source);
  for (const auto& [name, value] : macros.values()) {
    if (!declares(line, name)) continue;
    first->excerpt = line;
    first->column = 1 + line.find(name);
    first->message += support::format(
        ": the parameter {} is a macro, which clashes with the name that this line declares", name);
    first->hint = "rename the parameter, or make it a template argument of the kernel";
    return {error.summary(), std::move(report)};
  }
  return error;
}

std::vector<std::string> redefined_parameters(const Module& module, const Variant& variant) {
  std::vector<std::string> sentences;
  if (!module.report().compilation) return sentences;
  for (const Diagnostic& said : module.report().compilation->diagnostics) {
    if (!support::contains(said.message, "redefin")) continue;
    for (const auto& [name, value] : variant.values()) {
      if (!support::contains(said.message, '"' + name + '"')) continue;
      sentences.push_back(
          support::format("{}:{} redefines the parameter {}; put that line under #ifndef {}",
                          said.file, said.line, name, name));
    }
  }
  return sentences;
}

}  // namespace ptxrt::detail
