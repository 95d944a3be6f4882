#include <algorithm>
#include <set>

#include "compile/parameter_types.hpp"
#include "ptxrt/names.hpp"
#include "ptxrt/ptx/lexer.hpp"
#include "ptxrt/toolchain/bind.hpp"

namespace ptxrt {
namespace {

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

using Definitions = std::multimap<std::string_view, std::vector<std::string_view>>;

/// The parameter names in each definition of a kernel that has one of `names`.
Definitions kernel_definitions(std::string_view text, const std::set<std::string_view>& names) {
  Definitions definitions;
  bool after_global = false;
  for (ptx::Lexer lexer(text); lexer.peek().kind != ptx::TokenKind::end;) {
    const ptx::Token token = lexer.next();
    if (token.text == "__global__" || token.is('{') || token.is(';'))
      after_global = token.text == "__global__";
    if (!after_global || !names.contains(token.text) || !lexer.accept('(')) continue;
    auto words = last_words(lexer);
    if (lexer.peek().is('{')) definitions.emplace(token.text, std::move(words));
  }
  return definitions;
}

/// Takes the parameters' names from the source, if exactly one definition there has the kernel's
/// name and its number of parameters.
void add_names(Signature& kernel, const Definitions& definitions) {
  const auto fits = [&](const auto& found) {
    return found.second.size() == kernel.parameters.size();
  };
  const auto [first, last] = definitions.equal_range(plain_name(kernel.demangled));
  if (std::count_if(first, last, fits) != 1) return;
  const auto& words = std::find_if(first, last, fits)->second;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!words[i].empty()) kernel.parameters[i].name = words[i];
  }
}

}  // namespace

std::vector<Signature> source_signatures(const Image& image, const Source& source,
                                         const CompileOptions& options) {
  std::set<std::string_view> names;
  for (const Signature& kernel : image.kernels()) names.insert(plain_name(kernel.demangled));
  const Definitions definitions = kernel_definitions(source.text, names);
  std::vector<Signature> kernels = image.kernels();
  for (Signature& kernel : kernels) add_names(kernel, definitions);
  detail::add_extern_c_types(kernels, source, options);
  return kernels;
}

}  // namespace ptxrt
