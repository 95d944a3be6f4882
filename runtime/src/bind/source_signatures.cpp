#include <algorithm>

#include "ptxrt/bind.hpp"
#include "ptxrt/names.hpp"
#include "ptxrt/ptx/lexer.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace {

using support::format;

/// Has the compiler mangle the types of kernels whose own names are not mangled, by instantiating a
/// template with them. Returns "(int, float*)" for each, or nothing if that does not compile, as
/// for a kernel inside a namespace.
std::optional<std::vector<std::string>> ask_for_types(const std::vector<Signature*>& kernels,
                                                      Source source, CompileOptions options) {
  source.text += "\ntemplate <class> __global__ void ptxrt_probe() {}\n";
  options.output = ImageKind::ptx;
  options.names.clear();
  for (const Signature* kernel : kernels) {
    options.names.push_back(format("ptxrt_probe<decltype({})>", kernel->name));
  }
  try {
    const Image probes = compile(source, options).image;
    std::vector<std::string> lists;
    for (const auto& name : options.names) {
      const std::string probe =
          demangle(probes.lowered_names().at(name));  // void ptxrt_probe<void (int)>()
      lists.push_back(probe.substr(probe.find('('), probe.rfind('>') - probe.find('(')));
    }
    return lists;
  } catch (const CompileError&) {
    return std::nullopt;
  }
}

/// An integer that the code uses as an address stays a pointer, as it is to the check at launch.
void apply_types(Signature& kernel, std::string_view list) {
  const std::vector<Parameter> before = kernel.parameters;
  apply_cxx_types(kernel, list);
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i].kind == ParameterKind::pointer && kernel.parameters[i].kind != before[i].kind)
      kernel.parameters[i] = before[i];
  }
}

void add_types(const std::vector<Signature*>& kernels, const Source& source,
               const CompileOptions& options) {
  if (const auto lists = ask_for_types(kernels, source, options)) {
    for (std::size_t i = 0; i < kernels.size(); ++i) apply_types(*kernels[i], (*lists)[i]);
  } else if (kernels.size() > 1) {
    for (Signature* kernel : kernels) add_types({kernel}, source, options);
  }
}

/// The last word of each parameter, from just after the opening parenthesis. The PTX lexer will do
/// for that much of C++.
std::vector<std::string_view> last_words(ptx::Lexer& lexer) {
  std::vector<std::string_view> words(1);
  bool in_default = false;
  for (int depth = 1; depth > 0 && lexer.peek().kind != ptx::TokenKind::end;) {
    const ptx::Token token = lexer.next();
    if (token.is('(') || token.is('<') || token.is('[')) ++depth;
    if (token.is(')') || token.is('>') || token.is(']')) --depth;
    if (depth != 1) continue;
    if (token.is(',')) words.emplace_back();
    if (token.is(',') || token.is('=')) in_default = token.is('=');
    if (token.kind == ptx::TokenKind::word && !in_default) words.back() = token.text;
  }
  return words;
}

/// Takes the names from the kernel's definition, if the source has exactly one by that name.
void add_names(Signature& kernel, std::string_view text) {
  std::vector<std::vector<std::string_view>> definitions;
  bool after_global = false;
  for (ptx::Lexer lexer(text); lexer.peek().kind != ptx::TokenKind::end;) {
    const ptx::Token token = lexer.next();
    if (token.text == "__global__" || token.is('{') || token.is(';'))
      after_global = token.text == "__global__";
    if (!after_global || token.text != plain_name(kernel.demangled) || !lexer.accept('(')) continue;
    auto words = last_words(lexer);
    if (lexer.peek().is('{') && words.size() == kernel.parameters.size())
      definitions.push_back(std::move(words));
  }
  if (definitions.size() != 1) return;
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    if (!definitions[0][i].empty()) kernel.parameters[i].name = definitions[0][i];
  }
}

}  // namespace

std::vector<Signature> source_signatures(const Image& image, const Source& source,
                                         const CompileOptions& options) {
  std::vector<Signature> kernels = image.kernels();
  std::vector<Signature*> unmangled;
  for (Signature& kernel : kernels) {
    add_names(kernel, source.text);
    if (kernel.demangled == kernel.name && !kernel.parameters.empty()) unmangled.push_back(&kernel);
  }
  if (!unmangled.empty()) add_types(unmangled, source, options);
  return kernels;
}

}  // namespace ptxrt
