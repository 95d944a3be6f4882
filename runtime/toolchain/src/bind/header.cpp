#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>

#include "ptxrt/names.hpp"
#include "ptxrt/toolchain/bind.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

/// C++'s keywords, common macros, and the names that a generated class uses itself.
constexpr std::string_view reserved =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break bundle case catch char"
    " char8_t char16_t char32_t class co_await co_return co_yield compl concept config const"
    " const_cast consteval constexpr constinit continue decltype default delete do double"
    " dynamic_cast else enum errno explicit export extern false float for friend goto if inline"
    " int linux long module module_ functions_ mutable namespace new noexcept not not_eq nullptr"
    " operator or or_eq private protected ptxrt public register reinterpret_cast requires return"
    " short signed sizeof static static_assert static_cast std struct switch template this"
    " thread_local throw true try typedef typeid typename union unix unsigned using virtual void"
    " volatile wchar_t while xor xor_eq stdin stdout stderr BUFSIZ EOF INFINITY NAN NULL ";

constexpr std::string_view builtin_types =
    "|bool|char|signed char|unsigned char|short|unsigned short|int|unsigned int|long|unsigned long"
    "|long long|unsigned long long|float|double|";

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// "ns_tile_float_16" from "ns::tile<float, 16>".
std::string identifier(std::string_view text) {
  std::string name;
  for (const char c : text) {
    if (is_alphanumeric(c)) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0) name.insert(0, "k");
  return support::contains(reserved, format(" {} ", name)) ? name + "_arg" : name;
}

/// A name in capitals may be a macro of any header that the host includes. Of single letters, only
/// <complex.h>'s I is.
std::string parameter_name(std::string_view declared) {
  const std::string name = identifier(declared);
  const bool is_capitals =
      std::ranges::none_of(name, [](unsigned char c) { return std::islower(c); });
  return is_capitals && (name.size() > 1 || name == "I") ? name + "_arg" : name;
}

std::string unique(std::string name, std::set<std::string>& taken) {
  const std::string stem = name;
  for (int n = 2; !taken.insert(name).second; ++n) name = format("{}_{}", stem, n);
  return name;
}

/// The pointee type for a launcher's parameter: a built-in type, or void for any other.
std::string element_type(std::string_view cxx_type) {
  if (!cxx_type.ends_with('*'))
    return cxx_type.ends_with("const&") || cxx_type.empty() ? "const void" : "void";
  std::string type =
      support::replaced(std::string(cxx_type.substr(0, cxx_type.size() - 1)), " volatile", "");
  const bool constant = type.ends_with(" const");
  if (constant) type.erase(type.rfind(' '));
  if (!support::contains(builtin_types, format("|{}|", type))) type = "void";
  return constant ? "const " + type : type;
}

std::string constraint(const Parameter& parameter) {
  switch (parameter.kind) {
    case ParameterKind::pointer:
      return format("ptxrt::arg::PointerTo<{}>", element_type(parameter.cxx_type));
    case ParameterKind::floating:
      return parameter.size == 4 ? "std::same_as<float>" : "std::same_as<double>";
    case ParameterKind::unknown:
      return format("ptxrt::arg::Sized<{}>", parameter.size);
    default:
      const bool may_be_address = parameter.size == 8 && parameter.cxx_type.empty();
      return may_be_address ? "ptxrt::arg::IntegerOrPointer" : "ptxrt::arg::Integer";
  }
}

std::string launcher(const Signature& kernel, const std::string& name, std::size_t index) {
  std::string declared;
  std::string passed;
  std::set<std::string> taken;
  for (const auto& parameter : kernel.parameters) {
    const bool made_up = support::contains(parameter.name, "param_");
    const auto argument =
        unique(made_up ? format("arg{}", taken.size() + 1) : parameter_name(parameter.name), taken);
    declared += format(",\n      const {} auto& {}", constraint(parameter), argument);
    passed += ", " + argument;
  }
  if (!kernel.known) {
    declared = ", const auto&... arguments";
    passed = ", arguments...";
  }
  const auto comment = kernel.demangled == kernel.name ? to_string(kernel) : kernel.demangled;
  return format(
      "\n  /// {}\n  void {}(\n      const ptxrt::LaunchConfig& config{}) const {{\n"
      "    functions_[{}].launch(config{});\n  }}\n",
      support::excerpt(comment, 400), name, declared, index, passed);
}

/// The shortest form of each kernel's name that no other kernel shares.
std::vector<std::string> launcher_names(const std::vector<Signature>& kernels,
                                        const std::string& class_name) {
  std::map<std::string_view, int> uses;
  for (const auto& kernel : kernels) {
    ++uses[plain_name(kernel.demangled)];
    if (qualified_name(kernel.demangled) != plain_name(kernel.demangled))
      ++uses[qualified_name(kernel.demangled)];
  }
  std::vector<std::string> names;
  std::set<std::string> taken{class_name};
  for (const auto& kernel : kernels) {
    std::string_view name = plain_name(kernel.demangled);
    if (uses[name] > 1) name = qualified_name(kernel.demangled);
    if (uses[name] > 1) name = kernel.demangled;
    support::consume(name, "void ");
    std::string method = identifier(name);
    if (method.ends_with("_arg") && !name.ends_with("arg"))
      method.replace(method.size() - 3, 3, "kernel");
    names.push_back(unique(std::move(method), taken));
  }
  return names;
}

}  // namespace

std::string binding_class_name(std::string_view name) {
  std::string camel;
  bool starts_word = true;
  for (const char c : name) {
    if (is_alphanumeric(c)) camel += starts_word ? static_cast<char>(std::toupper(c)) : c;
    starts_word = !is_alphanumeric(c);
  }
  if (!camel.empty() && std::isdigit(camel[0]) != 0) camel.insert(0, "K");
  return camel + "Kernels";
}

std::string binding_header(const std::vector<Signature>& kernels, const BindOptions& options) {
  const std::string nested = support::replaced(options.name_space, "::", " ");
  if (!nested.empty() &&
      (support::contains(options.name_space, " ") ||
       !std::ranges::all_of(support::split(nested, ' '), support::is_identifier))) {
    throw Error(ErrorKind::usage,
                format("'{}' cannot be the name of a namespace", options.name_space));
  }
  const std::string name =
      options.class_name.empty() ? binding_class_name(options.name) : options.class_name;
  std::string text =
      "// Generated by ptxrt. Do not edit.\n#pragma once\n\n#include <ptxrt/launcher.hpp>\n\n";
  if (!options.name_space.empty()) text += format("namespace {} {{\n\n", options.name_space);
  text += format("class {} {{\n public:\n", name);
  if (options.embedded) {
    text += format(
        "  /// The embedded images.\n  static const ptxrt::Bundle& bundle();\n\n"
        "  /// Loads the image that suits the context's device best.\n"
        "  explicit {0}(const ptxrt::Context& context, const ptxrt::LoadOptions& options = {{}})\n"
        "      : {0}(context.load(bundle().select(context.device()), options)) {{}}\n\n",
        name);
  }
  const auto bound = support::join(kernels, ",", [](const Signature& kernel) {
    return format("\n            {{module, \"{}\"}}",
                  support::excerpt(kernel.name, kernel.name.size()));
  });
  text += format(
      "  explicit {}(const ptxrt::Module& module)\n      : module_(module),\n        "
      "functions_{{{}}} {{}}\n\n"
      "  [[nodiscard]] const ptxrt::Module& module() const {{ return module_; }}\n",
      name, bound);

  const auto names = launcher_names(kernels, name);
  for (std::size_t i = 0; i < kernels.size(); ++i) text += launcher(kernels[i], names[i], i);
  text +=
      "\n private:\n  ptxrt::Module module_;\n  std::vector<ptxrt::BoundFunction> "
      "functions_;\n};\n";
  if (!options.name_space.empty()) text += format("\n}}  // namespace {}\n", options.name_space);
  return text;
}

}  // namespace ptxrt
