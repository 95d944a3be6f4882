#include "compile/parameter_types.hpp"

#include <algorithm>
#include <set>

#include "compile/tool.hpp"
#include "image/image_state.hpp"
#include "ptxrt/names.hpp"
#include "ptxrt/ptx/lexer.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

using support::format;

/// Directives that make the kernels in the text's namespaces visible outside them.
std::string using_directives(std::string_view text) {
  std::set<std::string> directives;
  std::vector<std::string> scopes;  // For each open brace, the namespace that it opens, if any.
  std::optional<std::string> name;
  for (ptx::Lexer lexer(text); lexer.peek().kind != ptx::TokenKind::end;) {
    const ptx::Token token = lexer.next();
    if (token.is('{')) scopes.push_back(name.value_or(""));
    if (token.is('}') && !scopes.empty()) scopes.pop_back();
    if (token.is('{') || token.is(';')) name.reset();
    if (name) *name += token.text;
    if (token.text == "namespace") name.emplace();
    if (token.text != "__global__") continue;
    std::string path;
    for (const auto& scope : scopes) path += scope.empty() ? "" : "::" + scope;
    // The namespace is opened first, since the preprocessor may have skipped it.
    if (!path.empty())
      directives.insert(format("namespace {0} {{}} using namespace {0};\n", path.substr(2)));
  }
  return support::join(directives, "");
}

/// Has the compiler mangle the types of kernels whose own names are not mangled, by instantiating a
/// template with them. Returns "(int, float*)" for each, or "" where that would be too long. Throws
/// a CompileError if one of the names is not visible at the end of the source.
std::vector<std::string> probe_types(const std::vector<Signature*>& kernels, Source source,
                                     CompileOptions options) {
  source.text += "\ntemplate <class> __global__ void ptxrt_probe() {}\n";
  options.output = ImageKind::ptx;
  options.extern_c_types = false;
  if (options.compiler == Compiler::nvrtc &&
      nvrtc_tool().info(or_default(options.cache)).version >= Version{12, 4})
    options.flags.emplace_back("--fdevice-syntax-only");
  options.names.clear();
  for (const Signature* kernel : kernels) {
    options.names.push_back(format("ptxrt_probe<decltype({})>", kernel->name));
  }
  const Image probes = compile(source, options).image;
  std::vector<std::string> lists;
  for (const auto& name : options.names) {
    // As in "void ptxrt_probe<void (int)>()".
    const std::string probe = demangle(probes.lowered_names().at(name));
    const auto open = std::min(probe.find('('), probe.size());
    lists.push_back(probe.substr(open, probe.rfind('>') - open));
  }
  return lists;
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

/// Adds the C++ types of `kernels`. A kernel that the probe cannot name keeps its PTX types.
void add_types(std::vector<Signature*> kernels, const Source& source,
               const CompileOptions& options) {
  while (!kernels.empty()) {
    try {
      const auto lists = probe_types(kernels, source, options);
      for (std::size_t i = 0; i < kernels.size(); ++i) apply_types(*kernels[i], lists[i]);
      return;
    } catch (const CompileError& error) {
      std::set<std::string_view> quoted;
      for (const Diagnostic& said : error.diagnostics()) {
        if (said.severity != Severity::error) continue;
        for (const auto part : support::split(said.message, '"')) quoted.insert(part);
      }
      const auto is_blamed = [&](const Signature* kernel) { return quoted.contains(kernel->name); };
      if (std::erase_if(kernels, is_blamed) == 0) return;
    }
  }
}

std::vector<Signature*> with_c_linkage(std::vector<Signature>& kernels) {
  std::vector<Signature*> found;
  for (Signature& kernel : kernels) {
    if (!kernel.name.starts_with("_Z") && !kernel.parameters.empty()) found.push_back(&kernel);
  }
  return found;
}

}  // namespace

void add_extern_c_types(std::vector<Signature>& kernels, const Source& source,
                        const CompileOptions& options) {
  add_types(with_c_linkage(kernels), source, options);
}

Image with_pointer_types(const Image& image, const Source& source, const CompileOptions& options) {
  std::vector<Signature> typed = image.kernels();
  Source opened = source;
  opened.text += "\n" + using_directives(source.text);
  add_extern_c_types(typed, opened, options);
  if (typed == image.kernels()) return image;

  std::vector<Signature> kernels = image.kernels();
  for (std::size_t k = 0; k < typed.size(); ++k) {
    for (std::size_t i = 0; i < typed[k].parameters.size(); ++i) {
      const Parameter& parameter = typed[k].parameters[i];
      if (parameter.cxx_type.ends_with('*')) kernels[k].parameters[i] = parameter;
    }
  }
  return with_kernels(image, std::move(kernels));
}

}  // namespace ptxrt::detail
